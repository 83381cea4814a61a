# Finds the RPC messages in packet captures and saved streams. It is private to the programs.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

# All that saved streams need.
_STREAMS = ["exchange", "marks", "pairing", "search", "splitter", "streams"]

nfsxdr_cc_library(
    name = "streams",
    srcs = [name + ".cc" for name in _STREAMS],
    hdrs = [name + ".h" for name in _STREAMS],
    deps = [
        "//nfsxdr/capture/input",
        "//nfsxdr/walk:wire",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_cc_library(
    name = "capture",
    srcs = glob(
        ["*.cc"],
        exclude = [name + ".cc" for name in _STREAMS],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        ":streams",
        "//nfsxdr/capture/input",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@libpcap",
    ],
)
