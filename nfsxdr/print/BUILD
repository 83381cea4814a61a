# Any protocol type as text or JSON, by way of the schema tables.

load("//build:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "wire",
    hdrs = ["wire.h"],
    deps = ["//nfsxdr/xdr"],
)

nfsxdr_cc_library(
    name = "selectors",
    hdrs = ["selectors.h"],
    deps = [
        ":wire",
        "//nfsxdr/schema",
    ],
)

nfsxdr_cc_library(
    name = "escape",
    srcs = ["escape.cc"],
    hdrs = ["escape.h"],
    deps = [":wire"],
)

nfsxdr_cc_library(
    name = "walker",
    srcs = [
        "text_writer.cc",
        "walker.cc",
    ],
    hdrs = [
        "shape.h",
        "text_writer.h",
        "walker.h",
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
        "encode_to_vector.cc",
        "print.cc",
    ],
    hdrs = [
        "encode_to_vector.h",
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
        "json_to_xdr.cc",
        "json_value.cc",
        "json_writer.cc",
    ],
    hdrs = [
        "json_to_xdr.h",
        "json_value.h",
        "json_writer.h",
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
