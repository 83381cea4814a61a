load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "xdr",
    hdrs = glob(
        ["**/*.h"],
        exclude = ["printable.h"],
    ),
    visibility = ["//visibility:public"],
    deps = ["//nfsxdr:version"],  # Generated code checks it.
)

# Apart from the rest, because xdrc uses it and must not depend on the runtime.
nfsxdr_cc_library(
    name = "printable",
    hdrs = ["printable.h"],
    visibility = ["//visibility:public"],
)

filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
    visibility = [
        "//nfsxdr:__pkg__",
        "//tests:__subpackages__",
    ],
)
