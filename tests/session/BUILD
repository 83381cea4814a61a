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

sh_test(
    name = "mistakes_test",
    size = "small",
    srcs = ["//tests/support:mistakes_test.sh"],
    args = ["$(location mistakes.txt)"],
    data = [
        "mistakes.txt",
        "//nfsxdr:headers",
        "//nfsxdr/session:headers",
    ],
    # It runs the compiler itself, so a sanitizer adds nothing.
    target_compatible_with = select({
        "//bazel:asan": ["//bazel:incompatible"],
        "//bazel:tsan": ["//bazel:incompatible"],
        "//conditions:default": [],
    }),
)
