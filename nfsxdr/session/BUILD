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

# For tests that run the compiler themselves.
filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
    visibility = ["//tests:__subpackages__"],
)

# The client's side of a session, and sparse reading and writing.
nfsxdr_cc_library(
    name = "client",
    srcs = glob([
        "**/client_*.cc",
        "**/sparse_*.cc",
    ]),
    hdrs = glob([
        "**/client_*.h",
        "**/sparse_*.h",
    ]),
    deps = [
        "//nfsxdr/nfs4:attributes",
        "//nfsxdr/nfs4:client_call",
        "//nfsxdr/nfs4:compound",
        "//nfsxdr/nfs4:read",
        "//nfsxdr/nfs4:zero_scan",
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
        "//nfsxdr/xdr:printable",
    ],
)
