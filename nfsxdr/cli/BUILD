# The nfsxdr command.

load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "rpc_printer",
    srcs = ["rpc_printer.cc"],
    hdrs = ["rpc_printer.h"],
    deps = [
        "//nfsxdr/capture:streams",
        "//nfsxdr/proto",
        "//nfsxdr/schema",
        "//nfsxdr/walk",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/time",
    ],
)

nfsxdr_cc_binary(
    name = "nfsxdr",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["rpc_printer.*"],
    ),
    visibility = ["//visibility:public"],
    deps = [
        ":rpc_printer",
        "//nfsxdr:version",
        "//nfsxdr/capture",
        "//nfsxdr/capture/input",
        "//nfsxdr/check",
        "//nfsxdr/check/live",
        "//nfsxdr/json",
        "//nfsxdr/pnfs",
        "//nfsxdr/schema",
        "//nfsxdr/server",
        "//nfsxdr/testing:arbitrary",
        "//nfsxdr/testing:scenario",
        "//nfsxdr/transfer",
        "//nfsxdr/walk",
        "//nfsxdr/xdr:printable",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@cli11",
    ],
)
