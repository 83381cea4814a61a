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
        "//examples/common:transfer",
        "//nfsxdr",
        "//nfsxdr/interop:status",
        "//nfsxdr/nfs4:server_call",
        "//nfsxdr/posix",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

# Enough of a client to send any COMPOUND to a real server.
nfsxdr_cc_library(
    name = "client_session",
    srcs = [
        "client/connection.cc",
        "client/remote_file.cc",
        "client/session.cc",
        "client/url.cc",
    ],
    hdrs = [
        "client/backoff.h",
        "client/connection.h",
        "client/remote_file.h",
        "client/session.h",
        "client/url.h",
    ],
    deps = [
        "//examples/common:program",
        "//nfsxdr",
        "//nfsxdr/interop:status",
        "//nfsxdr/nfs4:attributes",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/time",
    ],
)

nfsxdr_cc_binary(
    name = "client",
    srcs = [
        "client/download.cc",
        "client/download.h",
        "client/listing.cc",
        "client/listing.h",
        "client/main.cc",
        "client/pipeline.cc",
        "client/pipeline.h",
        "client/seek_map.cc",
        "client/seek_map.h",
        "client/upload.cc",
        "client/upload.h",
    ],
    deps = [
        ":client_session",
        "//examples/common:program",
        "//examples/common:transfer",
        "//nfsxdr",
        "//nfsxdr/interop:status",
        "//nfsxdr/nfs4:attributes",
        "//nfsxdr/posix",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@abseil-cpp//absl/time",
    ],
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
        "//nfsxdr/nfs4:attributes",
        "//nfsxdr/pnfs",
        "//nfsxdr/posix",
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
        ":client_session",
        "//examples/common:program",
        "//examples/common:transfer",
        "//nfsxdr/interop:status",
        "//nfsxdr/pnfs",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)
