# A public kit for testing and fuzzing encoders and decoders, ours or anyone's.

load("//build:defs.bzl", "nfsxdr_cc_library")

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
