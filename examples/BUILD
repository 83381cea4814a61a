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

nfsxdr_cc_binary(
    name = "sqlite_server",
    srcs = ["sqlite_server/main.cc"],
    deps = [
        "//nfsxdr/server:network",
        "@sqlite3",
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
