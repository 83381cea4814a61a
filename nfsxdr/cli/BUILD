# The nfsxdr command.

load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "command_line",
    srcs = ["internal/command_line.cc"],
    hdrs = ["internal/command_line.h"],
    deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_cc_library(
    name = "rpc_printer",
    srcs = ["rpc_printer.cc"],
    hdrs = ["rpc_printer.h"],
    deps = [
        "//nfsxdr/cli/traffic:exchange",
        "//nfsxdr/print:walker",
        "//nfsxdr/proto",
        "//nfsxdr/schema",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/time",
    ],
)

nfsxdr_cc_library(
    name = "input",
    srcs = [
        "hex.cc",
        "input.cc",
        "source.cc",
    ],
    hdrs = [
        "hex.h",
        "input.h",
        "source.h",
    ],
    deps = [
        "//nfsxdr/print:escape",
        "//nfsxdr/print:wire",
        "//nfsxdr/xdr:printable",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

nfsxdr_cc_binary(
    name = "nfsxdr",
    srcs = [
        "check.cc",
        "command.cc",
        "command.h",
        "decode.cc",
        "encode.cc",
        "generate.cc",
        "generate_lines.cc",
        "generate_lines.h",
        "main.cc",
        "map.cc",
        "map_options.cc",
        "map_options.h",
        "plan_printer.cc",
        "plan_printer.h",
        "type_option.cc",
        "type_option.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":command_line",
        ":input",
        ":rpc_printer",
        "//nfsxdr:version",
        "//nfsxdr/cli/check:live",
        "//nfsxdr/cli/check:recording",
        "//nfsxdr/cli/traffic",
        "//nfsxdr/pnfs",
        "//nfsxdr/print:escape",
        "//nfsxdr/print:json",
        "//nfsxdr/print:walker",
        "//nfsxdr/print:wire",
        "//nfsxdr/schema",
        "//nfsxdr/testing:arbitrary",
        "//nfsxdr/testing:scenario",
        "//nfsxdr/xdr:printable",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)
