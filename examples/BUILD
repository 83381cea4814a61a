# The programs' folders have no BUILD files, so that //examples:NAME is bazel-bin/examples/NAME.

load("//build:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")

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
    ],
    hdrs = [
        "client/backoff.h",
        "client/connection.h",
        "client/remote_file.h",
        "client/session.h",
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
        "client/url.cc",
        "client/url.h",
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
