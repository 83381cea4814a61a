load("//benchmarks/support:defs.bzl", "nfsxdr_comparisons")
load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "long_layout",
    testonly = True,
    hdrs = ["long_layout.h"],
    deps = ["//nfsxdr/pnfs"],
)

nfsxdr_comparisons(
    name = "layout_rows",
    srcs = ["layout_rows.cc"],
    deps = [
        ":long_layout",
        "//tests/reference",
    ],
)

[nfsxdr_cc_binary(
    name = name,
    testonly = True,
    srcs = [name + ".cc"],
    deps = [":long_layout"],
) for name in [
    "growth",
    "overwrite",
]]
