load("//benchmarks/support:defs.bzl", "nfsxdr_comparisons")

nfsxdr_comparisons(
    name = "nfs3_benchmark",
    srcs = ["exchanges.cc"],
    deps = [
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/rpc",
        "//tests/reference",
    ],
)
