# The protocol in XDR language, and the compiler's annotations on it.

load(":files.bzl", "LAYOUT_FILES", "NFS4_FILES", "OPTIONAL_FILES", "RPC_FILES")

package(default_visibility = ["//visibility:public"])

exports_files(glob(["*"]))

filegroup(
    name = "spec",
    srcs = glob(
        ["*"],
        exclude = [
            "BUILD",
            "*.bzl",
        ],
    ),
)

# These keep their order in a genrule's $(SRCS), though not in $(locations).
filegroup(
    name = "rpc",
    srcs = RPC_FILES,
)

filegroup(
    name = "nfs4",
    srcs = NFS4_FILES,
)

filegroup(
    name = "layouts",
    srcs = LAYOUT_FILES,
)

filegroup(
    name = "optional",
    srcs = OPTIONAL_FILES,
)
