# The work of `nfsxdr get`, `put`, `ls` and `holes`. It is no part of the library; the examples
# borrow its local files and reports.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "status",
    srcs = [
        "interrupt.cc",
        "status.cc",
    ],
    hdrs = [
        "descriptor.h",
        "interrupt.h",
        "status.h",
    ],
    deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

_LOCAL = [
    "input_file",
    "output_file",
    "read_op",
    "report",
    "sink",
]

nfsxdr_cc_library(
    name = "local",
    srcs = [name + ".cc" for name in _LOCAL],
    hdrs = [name + ".h" for name in _LOCAL],
    deps = [
        ":status",
        "//nfsxdr",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/time",
    ],
)

nfsxdr_cc_library(
    name = "remote",
    hdrs = ["remote.h"],
    deps = [
        ":status",
        "//nfsxdr/remote",
    ],
)

nfsxdr_cc_library(
    name = "transfer",
    srcs = [
        "access.cc",
        "commands.cc",
        "download.cc",
        "listing.cc",
        "steps.h",
        "upload.cc",
    ],
    hdrs = ["commands.h"],
    deps = [
        ":local",
        ":remote",
        "@abseil-cpp//absl/cleanup",
    ],
)
