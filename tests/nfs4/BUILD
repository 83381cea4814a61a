load("//bazel:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_library(
    name = "memory_source",
    testonly = True,
    hdrs = ["memory_source.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//nfsxdr",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_test(
    name = "nfs4_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":memory_source",
        "//nfsxdr",
        "//tests/support:allocations",
        "//tests/support:wire",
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
    ],
    # It runs the compiler itself, so a sanitizer adds nothing.
    target_compatible_with = select({
        "//bazel:asan": ["//bazel:incompatible"],
        "//bazel:tsan": ["//bazel:incompatible"],
        "//conditions:default": [],
    }),
)
