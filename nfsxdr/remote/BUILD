load("//bazel:defs.bzl", "nfsxdr_cc_library")

# The blocking client, for C++ and C.
nfsxdr_cc_library(
    name = "remote",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//nfsxdr/nfs4",
        "//nfsxdr/session:client",
        "//nfsxdr/xdr",
    ],
)
