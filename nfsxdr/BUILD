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
        "//nfsxdr/nfs4:attributes",
        "//nfsxdr/nfs4:client_call",
        "//nfsxdr/nfs4:compound",
        "//nfsxdr/nfs4:payload_locator",
        "//nfsxdr/nfs4:problem",
        "//nfsxdr/nfs4:read",
        "//nfsxdr/nfs4:server_call",
        "//nfsxdr/nfs4:zero_scan",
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
