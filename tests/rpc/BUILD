load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "header_test",
    srcs = ["header_test.cc"],
    deps = [
        "//nfsxdr/nfs4",
        "//nfsxdr/rpc",
        "//tests/support:wire",
        "@libtirpc",
    ],
)

nfsxdr_cc_test(
    name = "record_test",
    srcs = [
        "record_test.cc",
        "whole_message_test.cc",
    ],
    deps = [
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//tests/support:wire",
        "@libtirpc",
    ],
)

nfsxdr_cc_test(
    name = "payload_locator_test",
    srcs = ["payload_locator_test.cc"],
    data = ["//tests/captures"],
    deps = [
        "//nfsxdr/nfs4",
        "//nfsxdr/rpc",
        "//tests/support:subprocess",
        "//tests/support:wire",
    ],
)
