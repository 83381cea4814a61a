# The codec that rpcgen makes from spec/, on libtirpc: a second opinion, and a baseline for speed.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//visibility:public"],
)

genrule(
    name = "rpcgen",
    srcs = [
        "//spec:rpc",
        "//spec:nfs4",
        "//spec:layouts",
        "//spec:optional",
    ],
    outs = [
        "nfs4_rpcgen.h",
        "nfs4_rpcgen.c",
    ],
    cmd = "$(location generate.sh) $(@D) $(SRCS)",
    tools = ["generate.sh"],
)

nfsxdr_cc_library(
    name = "generated",
    srcs = ["nfs4_rpcgen.c"],
    hdrs = ["nfs4_rpcgen.h"],
    copts = [
        "-w",
        "-D_DEFAULT_SOURCE",
    ],
    visibility = ["//visibility:private"],
    deps = ["@libtirpc"],
)

nfsxdr_cc_library(
    name = "reference",
    hdrs = ["reference.h"],
    deps = [":generated"],
)
