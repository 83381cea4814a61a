load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "adapters_test",
    srcs = ["adapters_test.cc"],
    deps = [
        "//nfsxdr/interop:cord",
        "//nfsxdr/interop:status",
        "@abseil-cpp//absl/hash",
    ],
)
