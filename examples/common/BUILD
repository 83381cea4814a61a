# What the examples share.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "program",
    srcs = [
        "program.cc",
        "status.cc",
    ],
    hdrs = [
        "descriptor.h",
        "program.h",
        "status.h",
    ],
    deps = [
        "//nfsxdr/xdr:printable",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@cli11",
    ],
)

nfsxdr_cc_library(
    name = "transfer",
    srcs = [
        "input_file.cc",
        "output_file.cc",
        "read_op.cc",
        "report.cc",
        "sink.cc",
    ],
    hdrs = [
        "input_file.h",
        "output_file.h",
        "read_op.h",
        "report.h",
        "sink.h",
    ],
    deps = [
        ":program",
        "//nfsxdr",
        "//nfsxdr/interop:status",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/time",
    ],
)

nfsxdr_cc_library(
    name = "remote",
    hdrs = ["remote.h"],
    deps = [
        ":program",
        "//nfsxdr/remote",
        "@abseil-cpp//absl/status:statusor",
    ],
)
