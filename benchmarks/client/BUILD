load("//bazel:defs.bzl", "nfsxdr_cc_binary")

# benchmarks/client/run and benchmarks/client/striped start these.

nfsxdr_cc_binary(
    name = "versus_libnfs",
    testonly = True,
    srcs = [
        "contender.h",
        "libnfs_contender.cc",
        "our_contender.cc",
        "versus_libnfs.cc",
    ],
    linkopts = ["-ldl"],
    deps = ["//nfsxdr/remote"],
)

nfsxdr_cc_binary(
    name = "relay",
    testonly = True,
    srcs = ["relay.cc"],
    linkopts = ["-pthread"],
)
