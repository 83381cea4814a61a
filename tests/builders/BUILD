load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "contract_test",
    srcs = ["contract_test.cc"],
    deps = [
        "//nfsxdr",
        "//tests/nfs4:memory_source",
        "//tests/support:wire",
    ],
)
