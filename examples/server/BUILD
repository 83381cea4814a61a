load("//build:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")

package(default_visibility = [
    "//benchmarks:__subpackages__",
    "//examples:__subpackages__",
    "//tests:__subpackages__",
])

_NETWORK = [
    "connection",
    "server",
    "worker",
]

# From a message to its reply, without sockets.
nfsxdr_cc_library(
    name = "handler",
    srcs = glob(
        ["*.cc"],
        exclude = [name + ".cc" for name in _NETWORK + ["main"]],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [name + ".h" for name in _NETWORK],
    ),
    deps = [
        "//nfsxdr",
        "//nfsxdr/nfs4:attributes",
        "//nfsxdr/posix",
        "@liburing",
    ],
)

nfsxdr_cc_library(
    name = "network",
    srcs = [name + ".cc" for name in _NETWORK],
    hdrs = [name + ".h" for name in _NETWORK],
    linkopts = ["-pthread"],
    deps = [":handler"],
)

nfsxdr_cc_binary(
    name = "server",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":network",
        "@abseil-cpp//absl/flags:config",
        "@abseil-cpp//absl/flags:flag",
        "@abseil-cpp//absl/flags:parse",
        "@abseil-cpp//absl/flags:usage",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)
