load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "posix_test",
    srcs = ["posix_test.cc"],
    deps = [
        "//nfsxdr",
        "//nfsxdr/posix",
        "//tests/nfs4:memory_source",
        "//tests/support:wire",
    ],
)
