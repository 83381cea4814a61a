# Parts of scripts/released, which also builds print_json.cc.

load("//bazel:defs.bzl", "nfsxdr_cc_binary")

nfsxdr_cc_binary(
    name = "encode_json",
    testonly = True,
    srcs = ["encode_json.cc"],
    deps = [
        "//nfsxdr/print:escape",
        "//nfsxdr/print:json",
    ],
)
