load("//benchmarks/support:defs.bzl", "nfsxdr_comparisons")

nfsxdr_comparisons(
    name = "session_benchmark",
    srcs = ["session_rows.cc"],
    deps = [
        "//nfsxdr",
        "//nfsxdr/session:client",
        "//nfsxdr/session:server",
    ],
)
