# Other processors and compilers are checked by scripts/cross.

load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "beside_tirpc_test",
    srcs = ["beside_tirpc_test.cc"],
    deps = [
        "//nfsxdr",
        "//tests/reference",
        "@libtirpc",
    ],
)
