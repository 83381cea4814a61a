# The compiler from XDR language to C++. It does not depend on the runtime.

load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

_HEADERS = [
    "compiler.h",
    "source.h",
]

nfsxdr_cc_library(
    name = "compiler",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = _HEADERS + ["main.cc"],
    ),
    hdrs = _HEADERS,
    visibility = [
        "//fuzz:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/numeric:int128",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_cc_binary(
    name = "xdrc",
    srcs = ["main.cc"],
    deps = [
        ":compiler",
        "//nfsxdr/xdr:printable",
        "@abseil-cpp//absl/strings",
        "@cli11",
    ],
)
