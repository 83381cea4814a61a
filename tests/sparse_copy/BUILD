load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "sparse_copy_test",
    srcs = ["sparse_copy_test.cc"],
    data = ["//examples:sparse_copy"],
    deps = [
        "//tests/support:example_output",
        "//tests/support:files",
        "//tests/support:shapes",
        "//tests/support:subprocess",
    ],
)

nfsxdr_cc_test(
    name = "peers_test",
    srcs = ["peers_test.cc"],
    data = ["//examples:sparse_copy"],
    deps = [
        "//nfsxdr/transfer:local",
        "//nfsxdr",
        "//tests/reference",
        "//tests/support:example_output",
        "//tests/support:files",
        "//tests/support:subprocess",
        "//tests/support:tshark",
    ],
)
