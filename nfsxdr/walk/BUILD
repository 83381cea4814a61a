# Follows the schema over an encoding at run time, and writes what it finds as text. It is private to
# the printer, the test kit and the programs.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

# For those who need no schema.
nfsxdr_cc_library(
    name = "wire",
    hdrs = ["wire.h"],
    deps = ["//nfsxdr/xdr"],
)

nfsxdr_cc_library(
    name = "walk",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//nfsxdr/schema",
        "//nfsxdr/xdr",
        "//nfsxdr/xdr:printable",
    ],
)
