load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "server_test",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    deps = [
        "//nfsxdr",
        "//nfsxdr/session:server",
        "//tests/support:allocations",
    ],
)
