load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "rpc",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//nfsxdr/proto",
        "//nfsxdr/xdr",
    ],
)

filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
    visibility = ["//nfsxdr:__pkg__"],
)
