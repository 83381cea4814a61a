# Any protocol value as text.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "print",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//nfsxdr/schema",
        "//nfsxdr/schema:type_of",
        "//nfsxdr/walk",
        "//nfsxdr/xdr",
    ],
)
