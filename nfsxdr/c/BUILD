# The C API.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "c",
    srcs = glob(
        ["**/*.cc"],
        exclude = ["oracle.cc"],
    ),
    hdrs = glob(
        ["**/*.h"],
        exclude = ["oracle.h"],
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
