# Run-time descriptions of the types in spec/. scripts/generate writes tables.cc and type_list.h.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "schema",
    srcs = [
        "schema.cc",
        "tables.cc",
    ],
    hdrs = [
        "internal/procedures.h",
        "schema.h",
    ],
)

nfsxdr_cc_library(
    name = "type_of",
    hdrs = [
        "type_list.h",
        "type_of.h",
    ],
    deps = [
        ":schema",
        "//nfsxdr/proto",
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/proto:rdma",
    ],
)

filegroup(
    name = "generated",
    srcs = [
        "tables.cc",
        "type_list.h",
    ],
    visibility = ["//tests/compiler:__pkg__"],
)
