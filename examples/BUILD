# The programs' folders have no BUILD files, so that //examples:NAME is bazel-bin/examples/NAME.

load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_binary(
    name = "sparse_copy",
    srcs = glob([
        "sparse_copy/*.cc",
        "sparse_copy/*.h",
    ]),
    deps = [
        "//examples/common:program",
        "//nfsxdr/transfer:local",
        "//nfsxdr",
        "//nfsxdr/interop:status",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

nfsxdr_cc_binary(
    name = "nbdkit-nfsxdr-plugin.so",
    srcs = ["nbdkit_plugin/plugin.c"],
    linkshared = True,
    deps = ["//nfsxdr/remote"],
)

_SERVER_NETWORK = [
    "server/connection.cc",
    "server/connection.h",
    "server/pool.cc",
    "server/pool.h",
    "server/server.cc",
    "server/server.h",
]

# From a message to its reply, without sockets.
nfsxdr_cc_library(
    name = "server_handler",
    srcs = glob(
        ["server/*.cc"],
        exclude = _SERVER_NETWORK + ["server/main.cc"],
    ),
    hdrs = glob(
        ["server/*.h"],
        exclude = _SERVER_NETWORK,
    ),
    deps = [
        "//examples/common:program",
        "//nfsxdr",
        "//nfsxdr/session:server",
        "@liburing",
    ],
)

nfsxdr_cc_library(
    name = "server_network",
    srcs = [file for file in _SERVER_NETWORK if file.endswith(".cc")],
    hdrs = [file for file in _SERVER_NETWORK if file.endswith(".h")],
    linkopts = ["-pthread"],
    deps = [":server_handler"],
)

nfsxdr_cc_binary(
    name = "server",
    srcs = ["server/main.cc"],
    deps = [
        ":server_network",
        "//examples/common:program",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

nfsxdr_cc_binary(
    name = "block_client",
    srcs = glob([
        "block_client/*.cc",
        "block_client/*.h",
    ]),
    deps = [
        "//examples/common:program",
        "//nfsxdr/transfer:remote",
        "//nfsxdr/transfer:local",
        "//nfsxdr/interop:status",
        "//nfsxdr/pnfs",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)
