# The C API.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "c",
    srcs = glob(["**/*.cc"]),
    hdrs = glob(["**/*.h"]),
    deps = [
        "//nfsxdr:version",
        "//nfsxdr/nfs4",
        "//nfsxdr/posix",
        "//nfsxdr/xdr",
    ],
)

# oracle.h and testing.h declare the test kit's C API, which that kit implements.
[alias(
    name = name,
    actual = "//nfsxdr/testing:c_" + name,
) for name in [
    "oracle",
    "testing",
]]
