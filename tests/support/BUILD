# Helpers that several tests share.

load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")

package(
    default_testonly = True,
    default_visibility = ["//:__subpackages__"],
)

exports_files(["mistakes_test.sh"])

nfsxdr_cc_library(
    name = "subprocess",
    srcs = ["subprocess.cc"],
    hdrs = ["subprocess.h"],
)

nfsxdr_cc_library(
    name = "capture_writer",
    srcs = ["capture_writer.cc"],
    hdrs = ["capture_writer.h"],
)

nfsxdr_cc_library(
    name = "tshark",
    srcs = ["tshark.cc"],
    hdrs = ["tshark.h"],
    deps = [
        ":capture_writer",
        ":subprocess",
        "//nfsxdr/capture:streams",
        "//nfsxdr/walk:wire",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_cc_library(
    name = "shapes",
    srcs = ["shapes.cc"],
    hdrs = ["shapes.h"],
)

nfsxdr_cc_binary(
    name = "make_shapes",
    srcs = ["make_shapes.cc"],
    deps = [
        ":shapes",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_cc_library(
    name = "wire",
    testonly = True,
    hdrs = ["wire.h"],
    deps = ["//nfsxdr/xdr"],
)

nfsxdr_cc_library(
    name = "allocations",
    srcs = ["allocations.cc"],
    hdrs = ["allocations.h"],
    alwayslink = True,
)

nfsxdr_cc_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
)

nfsxdr_cc_library(
    name = "example_output",
    hdrs = ["example_output.h"],
    deps = [
        ":subprocess",
        "@googletest//:gtest",
    ],
)

nfsxdr_cc_library(
    name = "require",
    hdrs = ["require.h"],
)
