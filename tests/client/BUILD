load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "scripted_test",
    srcs = [
        "mock_server.cc",
        "mock_server.h",
        "scripted_test.cc",
    ],
    data = ["//examples:client"],
    deps = [
        "//nfsxdr",
        "//nfsxdr/nfs4:attributes",
        "//tests/support:example_output",
        "//tests/support:files",
        "//tests/support:shapes",
        "//tests/support:subprocess",
        "//tests/support:wire",
    ],
)

sh_test(
    name = "example_server_test",
    size = "small",
    srcs = ["example_server_test.sh"],
    data = [
        "//examples:client",
        "//examples:server",
        "//tests/interop:client_checks.sh",
        "//tests/interop:scenario_lib.sh",
        "//tests/support:make_shapes",
    ],
)

sh_test(
    name = "table_test",
    size = "small",
    srcs = ["table_test.sh"],
    data = [
        "//benchmarks/table",
        "//examples:client",
        "//examples:server",
        "//tests/support:make_shapes",
    ],
)
