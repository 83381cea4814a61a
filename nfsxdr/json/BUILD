# Any protocol type to JSON and back. It is private to the programs.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "json",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    apart = True,
    visibility = ["//:__subpackages__"],
    deps = [
        "//nfsxdr/schema",
        "//nfsxdr/walk",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
        "@nlohmann_json//:json",
    ],
)
