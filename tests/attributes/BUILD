load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "attributes_test",
    srcs = [
        "attributes_test.cc",
        "listing_test.cc",
    ],
    deps = [
        "//nfsxdr/nfs4",
        "//nfsxdr/proto",
        "//nfsxdr/schema",
        "//nfsxdr/testing:arbitrary",
        "//nfsxdr/xdr",
        "//tests/support:wire",
    ],
)
