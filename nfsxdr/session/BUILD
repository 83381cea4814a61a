load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "session",
    deps = [
        ":client",
        ":server",
    ],
)

nfsxdr_cc_library(
    name = "server",
    srcs = glob(["server/**/*.cc"]),
    hdrs = glob([
        "session_*.h",
        "server/**/*.h",
    ]),
    deps = ["//nfsxdr"],
)

nfsxdr_cc_library(
    name = "client",
    srcs = glob([
        "client/**/*.cc",
        "sparse/**/*.cc",
    ]),
    hdrs = glob([
        "client_*.h",
        "client/**/*.h",
        "sparse_*.h",
        "sparse/**/*.h",
    ]),
    deps = ["//nfsxdr"],
)

# For tests that run the compiler themselves.
filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
    visibility = ["//tests:__subpackages__"],
)
