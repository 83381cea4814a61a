load("//build:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "interop_test",
    srcs = ["interop_test.cc"],
    deps = [
        "//nfsxdr/interop:cord",
        "//nfsxdr/interop:status",
        "@abseil-cpp//absl/hash",
    ],
)
