load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "posix",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//nfsxdr/nfs4",
        "//nfsxdr/proto",
        "//nfsxdr/xdr",
    ],
)
