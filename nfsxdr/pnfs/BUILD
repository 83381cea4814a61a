# pNFS: layout builders for servers, and checked maps and I/O plans for clients.

load("//build:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "pnfs",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//nfsxdr/nfs4:compound",
        "//nfsxdr/nfs4:file_range",
        "//nfsxdr/proto",
        "//nfsxdr/xdr",
    ],
)
