load("//bazel:defs.bzl", "nfsxdr_cc_binary")

nfsxdr_cc_binary(
    name = "workloads",
    testonly = True,
    srcs = ["workloads.cc"],
    deps = [
        "//nfsxdr/server",
        "//tests/server:test_client",
        "//tests/support:files",
        "//tests/support:shapes",
    ],
)

nfsxdr_cc_binary(
    name = "load",
    testonly = True,
    srcs = ["load.cc"],
    deps = ["//tests/server:test_client"],
)
