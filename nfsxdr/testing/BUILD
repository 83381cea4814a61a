# A public kit for testing and fuzzing encoders and decoders, ours or anyone's.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

# The whole kit but the benchmark fixture, as CMake's nfsxdr::testing.
nfsxdr_cc_library(
    name = "testing",
    deps = [
        ":c_testing",
        ":matchers",
    ],
)

nfsxdr_cc_library(
    name = "c_oracle",
    srcs = ["c_oracle.cc"],
    deps = [
        ":oracle",
        "//nfsxdr/c",
    ],
)

nfsxdr_cc_library(
    name = "c_testing",
    srcs = ["c_testing.cc"],
    deps = [
        ":arbitrary",
        ":c_oracle",
        ":scenario",
    ],
)

nfsxdr_cc_library(
    name = "entropy",
    hdrs = ["entropy.h"],
)

# All that makes or changes values by their schema.
nfsxdr_cc_library(
    name = "arbitrary",
    srcs = [
        "arbitrary.cc",
        "mutator.cc",
        "round_trip.cc",
    ] + glob(["internal/*.cc"]),
    hdrs = [
        "arbitrary.h",
        "mutator.h",
        "round_trip.h",
    ] + glob(["internal/*.h"]),
    deps = [
        ":entropy",
        "//nfsxdr/nfs4",
        "//nfsxdr/print",
        "//nfsxdr/proto",
        "//nfsxdr/schema",
        "//nfsxdr/schema:type_of",
        "//nfsxdr/walk",
        "//nfsxdr/xdr",
    ],
)

# The manual gives each header a target of its name.
[alias(
    name = name,
    actual = ":arbitrary",
) for name in [
    "mutator",
    "round_trip",
]]

nfsxdr_cc_library(
    name = "segment_floor",
    hdrs = ["segment_floor.h"],
    deps = ["//nfsxdr/xdr"],
)

# Needs only the standard library, and no heap.
nfsxdr_cc_library(
    name = "oracle",
    srcs = ["oracle.cc"],
    hdrs = ["oracle.h"],
)

nfsxdr_cc_library(
    name = "geometry",
    srcs = ["geometry.cc"],
    hdrs = ["geometry.h"],
    deps = [
        ":entropy",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "scenario",
    srcs = [
        "scenario.cc",
        "sparse_file.cc",
    ],
    hdrs = [
        "scenario.h",
        "sparse_file.h",
    ],
    deps = [
        ":entropy",
        ":oracle",
        "//nfsxdr/nfs4",
        "//nfsxdr/proto",
        "//nfsxdr/walk:wire",
    ],
)

nfsxdr_cc_library(
    name = "matchers",
    hdrs = ["matchers.h"],
    deps = [
        ":geometry",
        ":oracle",
        ":scenario",
        "//nfsxdr/print",
        "//nfsxdr/schema:type_of",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "segment_benchmark",
    srcs = ["segment_benchmark.cc"],
    hdrs = ["segment_benchmark.h"],
    deps = [
        ":segment_floor",
        "//nfsxdr/nfs4",
        "//nfsxdr/xdr",
        "@google_benchmark//:benchmark",
    ],
)
