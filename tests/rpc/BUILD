load("//build:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_library(
    name = "wire",
    testonly = True,
    hdrs = ["wire.h"],
    deps = ["//nfsxdr/xdr"],
)

nfsxdr_cc_test(
    name = "header_test",
    srcs = ["header_test.cc"],
    deps = [
        ":wire",
        "//nfsxdr/nfs4:compound",
        "//nfsxdr/rpc",
        "@libtirpc",
    ],
)

nfsxdr_cc_test(
    name = "record_test",
    srcs = ["record_test.cc"],
    deps = [
        ":wire",
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "@libtirpc",
    ],
)

nfsxdr_cc_test(
    name = "payload_locator_test",
    srcs = ["payload_locator_test.cc"],
    deps = [
        ":wire",
        "//nfsxdr/nfs4:payload_locator",
        "//nfsxdr/rpc",
        "//tests/support:subprocess",
    ],
)
