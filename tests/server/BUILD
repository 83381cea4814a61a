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
    srcs = [
        "callbacks.cc",
        "test_client.cc",
    ],
    hdrs = [
        "callbacks.h",
        "lending_files.h",
        "memory_files.h",
        "test_client.h",
    ],
    visibility = ["//benchmarks/server:__pkg__"],
    deps = [
        "//nfsxdr",
        "//nfsxdr/server:connection",
    ],
)

nfsxdr_cc_test(
    name = "handler_test",
    srcs = [
        "connection_test.cc",
        "directory_fixture.h",
        "handler_test.cc",
        "permissions_test.cc",
        "recall_fixture.h",
        "recall_simulation_test.cc",
        "recall_test.cc",
        "sharing_test.cc",
    ],
    tags = ["no-sandbox"],  # whose user namespace has only one user
    deps = [
        ":test_client",
        "//nfsxdr/server:directory",
        "//nfsxdr/testing:arbitrary",
        "//nfsxdr/testing:entropy",
        "//tests/support:files",
        "//tests/support:subprocess",
    ],
)

nfsxdr_cc_test(
    name = "network_test",
    size = "medium",
    srcs = ["network_test.cc"],
    data = ["//nfsxdr/cli:nfsxdr"],
    local_defines = select({
        "//bazel:sanitized": ["SANITIZED"],
        "//conditions:default": [],
    }),
    tags = ["no-sandbox"],
    deps = [
        ":test_client",
        "//nfsxdr/server",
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
        "//nfsxdr/server:directory",
        "//nfsxdr/testing:arbitrary",
        "//tests/fuzz:support",
        "//tests/support:files",
        "//tests/support:subprocess",
    ],
)

nfsxdr_cc_fuzzer(
    name = "connection_fuzzer",
    srcs = ["connection_fuzzer.cc"],
    deps = [
        ":test_client",
        "//nfsxdr/testing:entropy",
        "//tests/fuzz:support",
    ],
)

# Runs in the Linux guest, on a mount of the server.
nfsxdr_cc_binary(
    name = "file_exerciser",
    srcs = ["file_exerciser.cc"],
    deps = ["//nfsxdr/testing:entropy"],
)
