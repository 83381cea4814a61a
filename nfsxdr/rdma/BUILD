# The framing of RPC-over-RDMA. It makes no verbs call.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "rdma",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//nfsxdr/nfs4",
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/proto:rdma",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
    ],
)
