# A public kit for testing and fuzzing encoders and decoders, ours or anyone's.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "entropy",
    hdrs = ["entropy.h"],
)

nfsxdr_cc_library(
    name = "arbitrary",
    srcs = ["arbitrary.cc"],
    hdrs = ["arbitrary.h"],
    deps = [
        ":entropy",
        "//nfsxdr/print:selectors",
        "//nfsxdr/print:wire",
        "//nfsxdr/schema",
        "//nfsxdr/schema:type_of",
        "//nfsxdr/xdr",
    ],
)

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
        "//nfsxdr/nfs4:read",
        "//nfsxdr/print:wire",
        "//nfsxdr/proto",
    ],
)

nfsxdr_cc_library(
    name = "mutator",
    srcs = ["mutator.cc"],
    hdrs = ["mutator.h"],
    deps = [
        ":arbitrary",
        "//nfsxdr/print:selectors",
        "//nfsxdr/print:wire",
        "//nfsxdr/schema",
        "//nfsxdr/schema:type_of",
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
        "//nfsxdr/nfs4:read",
        "//nfsxdr/xdr",
        "@google_benchmark//:benchmark",
    ],
)
