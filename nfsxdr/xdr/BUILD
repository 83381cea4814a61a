load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "xdr",
    hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
    deps = ["//nfsxdr:version"],  # Generated code checks it.
)

filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
    visibility = [
        "//nfsxdr:__pkg__",
        "//tests:__subpackages__",
    ],
)
