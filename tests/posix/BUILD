load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "posix_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = [
        "//examples:client",
        "//examples:server",
        "//examples:sparse_copy",
    ],
    deps = [
        "//nfsxdr",
        "//nfsxdr/c",
        "//nfsxdr/nfs4:server_call",
        "//nfsxdr/posix",
        "//tests/nfs4:memory_source",
        "//tests/support:files",
        "//tests/support:subprocess",
        "//tests/support:wire",
    ],
)
