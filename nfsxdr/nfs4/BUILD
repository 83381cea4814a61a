load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "nfs4",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
    ],
)

filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
    visibility = ["//nfsxdr:__pkg__"],
)
