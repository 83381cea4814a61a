load("//build:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "version",
    hdrs = ["version.h"],
    visibility = ["//visibility:public"],
)
