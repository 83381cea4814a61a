load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "server",
    srcs = glob([
        "session_*.cc",
        "internal/server_*.cc",
    ]),
    hdrs = glob([
        "server_*.h",
        "session_*.h",
        "internal/server_*.h",
    ]),
    deps = ["//nfsxdr"],
)
