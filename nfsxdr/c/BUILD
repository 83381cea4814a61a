# The C API.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "c",
    srcs = glob(
        ["**/*.cc"],
        exclude = [
            "oracle.cc",
            "testing.cc",
        ],
    ),
    hdrs = glob(
        ["**/*.h"],
        exclude = [
            "oracle.h",
            "testing.h",
        ],
    ),
    deps = [
        "//nfsxdr:version",
        "//nfsxdr/nfs4:compound",
        "//nfsxdr/nfs4:problem",
        "//nfsxdr/nfs4:read",
        "//nfsxdr/nfs4:zero_scan",
        "//nfsxdr/posix",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "oracle",
    srcs = ["oracle.cc"],
    hdrs = ["oracle.h"],
    deps = [
        ":c",
        "//nfsxdr/testing:oracle",
    ],
)

nfsxdr_cc_library(
    name = "testing",
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    deps = [
        ":c",
        ":oracle",
        "//nfsxdr/testing:arbitrary",
        "//nfsxdr/testing:scenario",
    ],
)
