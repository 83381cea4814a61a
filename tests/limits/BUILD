PROGRAMS = [
    "//nfsxdr/cli:nfsxdr",
    "//nfsxdr/compiler:xdrc",
    "//tests/xdr:xdr_test",
]

sh_test(
    name = "refusals_test",
    size = "medium",
    srcs = ["refusals_test.sh"],
    args = ["$(rootpath %s)" % program for program in PROGRAMS],
    data = PROGRAMS,
    # Sanitizers reserve terabytes of address space.
    target_compatible_with = select({
        "//bazel:asan": ["//bazel:incompatible"],
        "//bazel:tsan": ["//bazel:incompatible"],
        "//conditions:default": [],
    }),
)
