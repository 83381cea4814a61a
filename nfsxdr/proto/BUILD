# Types and codecs made from spec/ by scripts/generate.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "proto",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = ["//nfsxdr/xdr"],
)

filegroup(
    name = "generated",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tests:__subpackages__"],
)
