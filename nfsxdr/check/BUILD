# The rules of `nfsxdr check`. They are private to the programs.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

nfsxdr_cc_library(
    name = "check",
    srcs = glob([
        "*.cc",
        "writes/*.cc",
    ]),
    hdrs = glob([
        "*.h",
        "writes/*.h",
    ]),
    visibility = ["//:__subpackages__"],
    deps = [
        "//nfsxdr/capture:streams",
        "//nfsxdr/capture/input",
        "//nfsxdr/json",
        "//nfsxdr/nfs4",
        "//nfsxdr/pnfs",
        "//nfsxdr/proto",
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/rpc",
        "//nfsxdr/schema",
        "//nfsxdr/testing:oracle",
        "//nfsxdr/walk",
        "//nfsxdr/xdr",
        "//nfsxdr/xdr:printable",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)
