load("//build:defs.bzl", "nfsxdr_cc_test")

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
