load("//bazel:defs.bzl", "nfsxdr_cc_fuzzer", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "scripted_test",
    srcs = [
        "client_fixture.h",
        "mock_server.cc",
        "mock_server.h",
        "recovery_test.cc",
        "replacing_test.cc",
        "scripted_test.cc",
    ],
    data = ["//examples:client"],
    tags = ["no-sandbox"],  # so that root can use low ports, and give files away
    deps = [
        "//nfsxdr",
        "//nfsxdr/remote",
        "//tests/support:example_output",
        "//tests/support:files",
        "//tests/support:shapes",
        "//tests/support:subprocess",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_library(
    name = "simulation",
    testonly = True,
    srcs = [
        "file_model.cc",
        "many_writers.cc",
        "one_writer.cc",
        "parser_check.cc",
        "scenarios.cc",
        "simulated_server.cc",
        "simulation.cc",
    ],
    hdrs = [
        "file_model.h",
        "parser_check.h",
        "scenarios.h",
        "simulated_server.h",
        "simulation.h",
    ],
    deps = [
        "//nfsxdr",
        "//nfsxdr/session:client",
        "//nfsxdr/session:server",
        "//nfsxdr/testing:entropy",
    ],
)

nfsxdr_cc_test(
    name = "simulation_test",
    srcs = [
        "sessions_fixture.h",
        "shared_file_test.cc",
        "simulation_test.cc",
    ],
    deps = [
        ":simulation",
        "//tests/support:allocations",
    ],
)

nfsxdr_cc_fuzzer(
    name = "client_fuzzer",
    srcs = ["client_fuzzer.cc"],
    deps = [
        ":simulation",
        "//tests/fuzz:support",
        "//tests/support:require",
    ],
)

sh_test(
    name = "example_server_test",
    size = "small",
    srcs = ["example_server_test.sh"],
    data = [
        "//examples:client",
        "//nfsxdr/cli:nfsxdr",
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
        "//nfsxdr/cli:nfsxdr",
        "//tests/support:make_shapes",
    ],
)
