# The nfsxdr command.

load("//build:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "conversation",
    srcs = ["conversation.cc"],
    hdrs = ["conversation.h"],
    deps = ["//nfsxdr/print:wire"],
)
