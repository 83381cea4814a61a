load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//visibility:public"])

nfsxdr_cc_library(
    name = "server",
    deps = [
        ":connection",
        ":directory",
        ":network",
    ],
)

# FileSystem, ServerCore and ServerConnection: no sockets and no threads.
nfsxdr_cc_library(
    name = "connection",
    srcs = glob([
        "*.cc",
        "internal/*.cc",
    ]),
    hdrs = glob(
        [
            "*.h",
            "internal/*.h",
        ],
        exclude = [
            "directory_file_system.h",
            "nfs_server.h",
        ],
    ),
    linkopts = ["-pthread"],
    deps = [
        "//nfsxdr",
        "//nfsxdr/session:server",
        "//nfsxdr/tls:interface",
    ],
)

nfsxdr_cc_library(
    name = "network",
    srcs = glob([
        "network/**/*.cc",
        "network/**/*.h",
    ]),
    hdrs = ["nfs_server.h"],
    deps = [
        ":connection",
        "//nfsxdr/tls",
        "@asio",
    ],
)

nfsxdr_cc_library(
    name = "directory",
    srcs = glob(["directory/**/*.cc"]),
    hdrs = ["directory_file_system.h"] + glob(["directory/**/*.h"]),
    local_defines = ["_FILE_OFFSET_BITS=64"],
    deps = [
        ":connection",
        "@liburing",
    ],
)
