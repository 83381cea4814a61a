# Any protocol type as text or JSON, by way of the schema tables.

load("//build:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "wire",
    hdrs = ["wire.h"],
)
