load("//bazel:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_library(
    name = "buffer_model",
    testonly = True,
    srcs = ["buffer_model.cc"],
    hdrs = ["buffer_model.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//nfsxdr/xdr"],
)

nfsxdr_cc_test(
    name = "xdr_test",
    srcs = glob(["*_test.cc"]),
    visibility = ["//tests/limits:__pkg__"],
    deps = [
        ":buffer_model",
        "//nfsxdr/xdr",
        "//tests/support:wire",
    ],
)

[sh_test(
    name = "%s_warnings_test" % name,
    size = "small",
    srcs = ["warnings_test.sh"],
    args = [compiler],
    data = [
        "char_arrays.txt",
        "warnings.txt",
        "//nfsxdr/xdr:headers",
    ],
    # It runs the compiler itself, so a sanitizer adds nothing.
    target_compatible_with = select({
        "//bazel:asan": ["//bazel:incompatible"],
        "//bazel:tsan": ["//bazel:incompatible"],
        "//conditions:default": [],
    }),
) for name, compiler in [
    ("gcc", "g++"),
    ("clang", "clang++-19"),
]]
