# The rules of `nfsxdr check`.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

_LIVE = [
    "live.*",
    "probe.*",
]

nfsxdr_cc_library(
    name = "recording",
    srcs = glob(
        ["*.cc"],
        exclude = _LIVE,
    ),
    hdrs = glob(
        ["*.h"],
        exclude = _LIVE,
    ),
    deps = [
        "//nfsxdr/cli:input",
        "//nfsxdr/cli/traffic:exchange",
        "//nfsxdr/nfs4:attributes",
        "//nfsxdr/nfs4:compound",
        "//nfsxdr/nfs4:file_range",
        "//nfsxdr/pnfs",
        "//nfsxdr/print:escape",
        "//nfsxdr/print:json",
        "//nfsxdr/print:walker",
        "//nfsxdr/print:wire",
        "//nfsxdr/proto",
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/rpc",
        "//nfsxdr/schema",
        "//nfsxdr/testing:oracle",
        "//nfsxdr/xdr",
        "//nfsxdr/xdr:printable",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

nfsxdr_cc_library(
    name = "live",
    srcs = [
        "live.cc",
        "probe.cc",
    ],
    hdrs = [
        "live.h",
        "probe.h",
    ],
    deps = [
        ":recording",
        "//nfsxdr/cli/traffic:streams",
        "//nfsxdr/remote",
    ],
)
