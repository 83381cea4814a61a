# Types and codecs made from spec/ by scripts/generate.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

_OPTIONAL = [
    "nfs3",
    "rdma",
]

nfsxdr_cc_library(
    name = "proto",
    srcs = glob(
        ["*.cc"],
        exclude = [name + ".cc" for name in _OPTIONAL],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [name + ".h" for name in _OPTIONAL],
    ),
    deps = ["//nfsxdr/xdr"],
)

[
    nfsxdr_cc_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        deps = ["//nfsxdr/xdr"],
    )
    for name in _OPTIONAL
]

filegroup(
    name = "generated",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = [
        "//nfsxdr:__pkg__",
        "//tests:__subpackages__",
    ],
)
