load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "version",
    hdrs = ["version.h"],
    visibility = ["//visibility:public"],
)

# The whole core, as CMake's nfsxdr::nfsxdr.
nfsxdr_cc_library(
    name = "nfsxdr",
    hdrs = ["nfsxdr.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":version",
        "//nfsxdr/c",
        "//nfsxdr/nfs4",
        "//nfsxdr/pnfs",
        "//nfsxdr/posix",
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
        "//nfsxdr/xdr:printable",
    ],
)

# For tests that run the compiler themselves.
filegroup(
    name = "headers",
    srcs = glob(["*.h"]) + [
        "//nfsxdr/nfs4:headers",
        "//nfsxdr/proto:generated",
        "//nfsxdr/rpc:headers",
        "//nfsxdr/xdr:headers",
    ],
    visibility = ["//tests:__subpackages__"],
)
