load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_fuzzer", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_library(
    name = "client_fixture",
    testonly = True,
    srcs = ["mock_server.cc"],
    hdrs = [
        "client_fixture.h",
        "mock_server.h",
    ],
    deps = [
        "//nfsxdr",
        "//tests/support:example_output",
        "//tests/support:files",
        "//tests/support:shapes",
        "//tests/support:subprocess",
    ],
)

nfsxdr_cc_test(
    name = "async_test",
    srcs = ["async_test.cc"],
    deps = [
        ":client_fixture",
        "//nfsxdr/remote",
    ],
)

nfsxdr_cc_test(
    name = "scripted_test",
    srcs = [
        "recovery_test.cc",
        "replacing_test.cc",
        "scripted_test.cc",
    ],
    data = ["//nfsxdr/cli:nfsxdr"],
    tags = ["no-sandbox"],  # so that root can use low ports, and give files away
    deps = [
        ":client_fixture",
        "//nfsxdr/remote",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_library(
    name = "simulation",
    testonly = True,
    srcs = [
        "cluster_simulation.cc",
        "engine_simulation.cc",
        "file_model.cc",
        "many_layouts.cc",
        "many_requests.cc",
        "many_writers.cc",
        "one_writer.cc",
        "parser_check.cc",
        "scenarios.cc",
        "simulated_cluster.cc",
        "simulated_layouts.cc",
        "simulated_server.cc",
        "simulation.cc",
    ],
    hdrs = [
        "cluster_simulation.h",
        "engine_simulation.h",
        "file_model.h",
        "parser_check.h",
        "scenarios.h",
        "simulated_cluster.h",
        "simulated_server.h",
        "simulation.h",
        "striped_storage.h",
    ],
    deps = [
        "//nfsxdr",
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/remote",
        "//nfsxdr/session:client",
        "//nfsxdr/session:server",
        "//nfsxdr/testing:entropy",
    ],
)

nfsxdr_cc_test(
    name = "simulation_test",
    size = "medium",
    srcs = [
        "layouts_test.cc",
        "requests_test.cc",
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
        "//nfsxdr/cli:nfsxdr",
        "//tests/interop:client_checks.sh",
        "//tests/interop:scenario_lib.sh",
        "//tests/support:make_shapes",
    ],
)

nfsxdr_cc_binary(
    name = "flex_metadata",
    testonly = True,
    srcs = ["flex_metadata.cc"],
    deps = [
        "//nfsxdr/remote",
        "//nfsxdr/server:network",
        "//tests/support:require",
    ],
)

sh_test(
    name = "pnfs_test",
    size = "medium",
    srcs = ["pnfs_test.py"],
    data = [
        ":flex_metadata",
        "//nfsxdr/cli:nfsxdr",
        "//tests/tls:certificates.sh",
    ],
)

sh_test(
    name = "table_test",
    size = "small",
    srcs = ["table_test.sh"],
    data = [
        "//benchmarks/table",
        "//nfsxdr/cli:nfsxdr",
        "//tests/support:make_shapes",
    ],
)
