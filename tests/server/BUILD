load(
    "//bazel:defs.bzl",
    "nfsxdr_cc_binary",
    "nfsxdr_cc_fuzzer",
    "nfsxdr_cc_library",
    "nfsxdr_cc_test",
)

package(default_testonly = True)

nfsxdr_cc_library(
    name = "test_client",
    srcs = ["test_client.cc"],
    hdrs = ["test_client.h"],
    visibility = ["//benchmarks/server:__pkg__"],
    deps = [
        "//examples:server_handler",
        "//nfsxdr",
    ],
)

nfsxdr_cc_test(
    name = "handler_test",
    srcs = ["handler_test.cc"],
    deps = [
        ":test_client",
        "//nfsxdr/nfs4",
        "//nfsxdr/testing:arbitrary",
        "//tests/support:files",
        "//tests/support:subprocess",
    ],
)

nfsxdr_cc_test(
    name = "network_test",
    size = "medium",
    srcs = ["network_test.cc"],
    data = ["//examples:server"],
    local_defines = select({
        "//bazel:sanitized": ["SANITIZED"],
        "//conditions:default": [],
    }),
    deps = [
        ":test_client",
        "//examples:server_network",
        "//nfsxdr/testing:entropy",
        "//tests/support:files",
        "//tests/support:subprocess",
    ],
)

nfsxdr_cc_fuzzer(
    name = "server_fuzzer",
    srcs = ["server_fuzzer.cc"],
    deps = [
        ":test_client",
        "//nfsxdr/testing:arbitrary",
        "//tests/fuzz:support",
        "//tests/support:files",
        "//tests/support:subprocess",
    ],
)

# Runs in the Linux guest, on a mount of the server.
nfsxdr_cc_binary(
    name = "file_exerciser",
    srcs = ["file_exerciser.cc"],
    deps = ["//nfsxdr/testing:entropy"],
)
