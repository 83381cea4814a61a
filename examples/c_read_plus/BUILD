load("//bazel:defs.bzl", "nfsxdr_cc_binary")

nfsxdr_cc_binary(
    name = "c_read_plus",
    testonly = True,  # It borrows rpcgen's output from the tests.
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    visibility = ["//tests/c_api:__pkg__"],
    deps = [
        "//nfsxdr/c",
        "//tests/reference",
    ],
)
