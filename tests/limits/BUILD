PROGRAMS = [
    "//nfsxdr/cli:nfsxdr",
    "//nfsxdr/compiler:xdrc",
    "//tests/xdr:xdr_test",
]

# Sanitizers reserve terabytes of address space.
NO_SANITIZER = select({
    "//bazel:asan": ["//bazel:incompatible"],
    "//bazel:tsan": ["//bazel:incompatible"],
    "//conditions:default": [],
})

sh_test(
    name = "refusals_test",
    size = "medium",
    srcs = ["refusals_test.sh"],
    args = ["$(rootpath %s)" % program for program in PROGRAMS],
    data = PROGRAMS,
    target_compatible_with = NO_SANITIZER,
)

sh_test(
    name = "files_test",
    size = "medium",
    srcs = ["files_test.sh"],
    args = ["$(rootpath //nfsxdr/cli:nfsxdr)"],
    data = [
        "//nfsxdr/cli:nfsxdr",
        "//tests/captures",
    ],
    target_compatible_with = NO_SANITIZER,
)
