# Questions a running server, and has its answers checked.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "live",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//nfsxdr/capture:streams",
        "//nfsxdr/check",
        "//nfsxdr/remote",
        "//nfsxdr/testing:entropy",
        "@abseil-cpp//absl/cleanup",
    ],
)
