# Any protocol type as text or JSON, by way of the schema tables.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "wire",
    hdrs = ["internal/wire.h"],
    deps = ["//nfsxdr/xdr"],
)

nfsxdr_cc_library(
    name = "selectors",
    hdrs = ["internal/selectors.h"],
    deps = [
        ":wire",
        "//nfsxdr/schema",
    ],
)

nfsxdr_cc_library(
    name = "escape",
    srcs = ["internal/escape.cc"],
    hdrs = ["internal/escape.h"],
    deps = [
        ":wire",
        "//nfsxdr/xdr:printable",
    ],
)

nfsxdr_cc_library(
    name = "walker",
    srcs = [
        "internal/text_writer.cc",
        "internal/walker.cc",
    ],
    hdrs = [
        "internal/line.h",
        "internal/shape.h",
        "internal/text_writer.h",
        "internal/walker.h",
    ],
    deps = [
        ":escape",
        ":selectors",
        ":wire",
        "//nfsxdr/schema",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "print",
    srcs = [
        "internal/encode_to_vector.cc",
        "print.cc",
    ],
    hdrs = [
        "internal/encode_to_vector.h",
        "print.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":walker",
        "//nfsxdr/schema",
        "//nfsxdr/schema:type_of",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "json",
    apart = True,
    srcs = [
        "internal/json_to_xdr.cc",
        "internal/json_value.cc",
        "internal/json_writer.cc",
    ],
    hdrs = [
        "internal/json_to_xdr.h",
        "internal/json_value.h",
        "internal/json_writer.h",
    ],
    deps = [
        ":escape",
        ":selectors",
        ":walker",
        ":wire",
        "//nfsxdr/schema",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
        "@nlohmann_json//:json",
    ],
)
