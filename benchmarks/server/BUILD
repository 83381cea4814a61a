load("//bazel:defs.bzl", "nfsxdr_cc_binary")

nfsxdr_cc_binary(
    name = "workloads",
    testonly = True,
    srcs = ["workloads.cc"],
    deps = [
        "//examples:server_network",
        "//tests/server:test_client",
        "//tests/support:files",
        "//tests/support:shapes",
    ],
)
