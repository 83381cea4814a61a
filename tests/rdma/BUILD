load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "rdma_test",
    srcs = [
        "rdma_test.cc",
        "roce.cc",
        "roce.h",
    ],
    data = ["//tests/captures"],
    deps = [
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/rdma",
        "//nfsxdr/schema",
        "//nfsxdr/walk",
        "//tests/support:subprocess",
        "//tests/support:tshark",
        "//tests/support:wire",
    ],
)
