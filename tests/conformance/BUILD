# Checks spec/ and the generated codec against rpcgen, tshark and traffic from Linux.

load("//bazel:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_library(
    name = "codecs",
    apart = True,
    testonly = True,
    srcs = [
        "reference_codecs.cc",
        "typed_codecs.cc",
    ],
    hdrs = ["codecs.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//nfsxdr/schema:type_of",
        "//nfsxdr/xdr",
        "//tests/reference",
    ],
)

nfsxdr_cc_test(
    name = "every_type_test",
    size = "medium",
    srcs = ["every_type_test.cc"],
    deps = [
        ":codecs",
        "//nfsxdr/json",
        "//nfsxdr/print",
        "//nfsxdr/testing:arbitrary",
        "//nfsxdr/walk",
        "//tests/reference",
    ],
)

nfsxdr_cc_test(
    name = "peers_test",
    size = "medium",
    srcs = ["peers_test.cc"],
    data = ["//tests/captures"],
    deps = [
        ":codecs",
        "//nfsxdr/capture:streams",
        "//nfsxdr/nfs4",
        "//nfsxdr/print",
        "//nfsxdr/testing:arbitrary",
        "//nfsxdr/walk",
        "//tests/support:subprocess",
        "//tests/support:tshark",
    ],
)
