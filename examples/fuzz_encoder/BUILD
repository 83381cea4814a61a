# Fuzzes and times code that is written on libtirpc, with the kit in //nfsxdr/testing.

load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_fuzzer", "nfsxdr_cc_library")

package(default_testonly = True)

exports_files(
    ["my_codec.c"],
    visibility = ["//tests/kit:__pkg__"],
)

nfsxdr_cc_library(
    name = "my_codec",
    srcs = ["my_codec.c"],
    hdrs = ["my_codec.h"],
    copts = ["-D_DEFAULT_SOURCE"],
    visibility = ["//tests/kit:__pkg__"],
    deps = ["@libtirpc"],
)

nfsxdr_cc_library(
    name = "harness",
    hdrs = ["harness.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        ":my_codec",
        "//nfsxdr/testing:geometry",
        "//nfsxdr/testing:oracle",
        "//nfsxdr/testing:scenario",
    ],
)

nfsxdr_cc_fuzzer(
    name = "example_fuzzer",
    srcs = ["example_fuzzer.cc"],
    deps = [":harness"],
)

nfsxdr_cc_binary(
    name = "example_benchmark",
    srcs = ["example_benchmark.cc"],
    deps = [
        "//nfsxdr/testing:segment_benchmark",
        "@google_benchmark//:benchmark",
        "@libtirpc",
    ],
)
