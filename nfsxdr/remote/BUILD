load("//bazel:defs.bzl", "nfsxdr_cc_library")

# The client over TCP, for C++ and C.
nfsxdr_cc_library(
    name = "remote",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    linkopts = ["-pthread"],
    visibility = ["//visibility:public"],
    deps = [
        "//nfsxdr",
        "//nfsxdr/session:client",
        "//nfsxdr/tls",
    ],
)
