load("//bazel:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")
load("//nfsxdr/compiler:defs.bzl", "nfsxdr_xdr_library")

nfsxdr_cc_test(
    name = "compiler_test",
    srcs = ["compiler_test.cc"],
    deps = [
        "//nfsxdr/compiler",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_xdr_library(
    name = "dialect",
    testonly = True,
    srcs = ["dialect.x"],
    annotations = "dialect.annotations",
)

nfsxdr_cc_test(
    name = "generated_test",
    srcs = ["generated_test.cc"],
    deps = [
        ":dialect",
        "//nfsxdr/proto",
        "//nfsxdr/schema",
        "//nfsxdr/schema:type_of",
        "//nfsxdr/xdr",
        "//tests/support:wire",
    ],
)

sh_test(
    name = "command_test",
    size = "small",
    srcs = ["command_test.sh"],
    data = ["//nfsxdr/compiler:xdrc"],
)

sh_test(
    name = "staleness_test",
    size = "small",
    srcs = ["staleness_test.sh"],
    data = [
        "//nfsxdr/compiler:xdrc",
        "//nfsxdr/proto:generated",
        "//nfsxdr/schema:generated",
        "//spec",
    ],
)

genrule(
    name = "rpcsvc_source",
    testonly = True,
    srcs = ["join_rpcsvc.sh"],
    outs = ["rpcsvc.cc"],
    cmd = "bash $(location join_rpcsvc.sh) $(location //nfsxdr/compiler:xdrc) >$@",
    tools = ["//nfsxdr/compiler:xdrc"],
)

nfsxdr_cc_library(
    name = "rpcsvc",
    testonly = True,
    srcs = ["rpcsvc.cc"],
    # A sanitizer adds nothing to code that is not run.
    target_compatible_with = select({
        "//bazel:asan": ["//bazel:incompatible"],
        "//bazel:tsan": ["//bazel:incompatible"],
        "//conditions:default": [],
    }),
    deps = ["//nfsxdr/xdr"],
)

sh_test(
    name = "rpcsvc_test",
    size = "small",
    srcs = ["rpcsvc_test.sh"],
    data = [
        "rpcsvc.cc",
        ":rpcsvc",
    ],
)
