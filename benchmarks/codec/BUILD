load("//benchmarks/support:defs.bzl", "nfsxdr_comparisons")

nfsxdr_comparisons(
    name = "codec_benchmark",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    data = ["//tests/captures"],
    deps = [
        "//nfsxdr",
        "//nfsxdr/session:server",
        "//nfsxdr/testing:segment_floor",
        "//tests/reference",
        "//tests/support:shapes",
    ],
)
