load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "support",
    testonly = True,
    srcs = ["comparison.cc"],
    hdrs = [
        "comparison.h",
        "paged.h",
    ],
    visibility = ["//benchmarks:__subpackages__"],
    deps = [
        "//nfsxdr/xdr",
        "@google_benchmark//:benchmark",
    ],
)

exports_files(["one_round.sh"])
