load("//bazel:defs.bzl", "nfsxdr_cc_binary")

exports_files([
    "client_checks.sh",
    "scenario_lib.sh",
])

[nfsxdr_cc_binary(
    name = name,
    testonly = True,
    srcs = [name + ".cc"],
    linkopts = ["-pthread"],
    deps = [
        "//nfsxdr/remote",
        "//tests/support:require",
    ],
) for name in [
    "file_client",
    "late_call",
    "shared_writes",
]]

nfsxdr_cc_binary(
    name = "dirty_fuse",
    testonly = True,
    srcs = ["dirty_fuse.cc"],
    deps = [
        "//tests/posix:fuse_mount",
        "//tests/support:require",
    ],
)

nfsxdr_cc_binary(
    name = "copy_range",
    testonly = True,
    srcs = ["copy_range.cc"],
)
