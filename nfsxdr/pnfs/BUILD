# pNFS: layout builders for servers, and checked maps and I/O plans for clients.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "layout_error",
    srcs = ["layout_error.cc"],
    hdrs = ["layout_error.h"],
    visibility = ["//nfsxdr/interop:__pkg__"],
    deps = [
        "//nfsxdr/proto",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "pnfs",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["layout_error.cc"],
    ),
    hdrs = glob(["**/*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        ":layout_error",
        "//nfsxdr/nfs4:compound",
        "//nfsxdr/nfs4:file_range",
        "//nfsxdr/nfs4:problem",
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
    ],
)
