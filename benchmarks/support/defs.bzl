"""The rule for a program of comparisons, which scripts/bench finds by its tag."""

load("//bazel:defs.bzl", "nfsxdr_cc_binary")

def nfsxdr_comparisons(name, deps = [], data = [], tags = ["codec_rows"], **kwargs):
    """A benchmark program, and a test that runs its same-work checks and times nothing."""
    nfsxdr_cc_binary(
        name = name,
        testonly = True,
        apart = True,
        deps = deps + ["//benchmarks/support", "@google_benchmark//:benchmark"],
        tags = tags,
        **kwargs
    )
    native.sh_test(
        name = name + "_does_the_same_work",
        size = "medium",
        srcs = ["//benchmarks/support:one_round.sh"],
        args = ["$(rootpath :%s)" % name],
        data = data + [":" + name],
    )
