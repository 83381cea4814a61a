load("//bazel:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_library(
    name = "fuse_mount",
    testonly = True,
    srcs = ["fuse_mount.cc"],
    hdrs = ["fuse_mount.h"],
    visibility = ["//tests:__subpackages__"],
    deps = ["//tests/support:files"],
)

nfsxdr_cc_test(
    name = "posix_test",
    srcs = glob(["*_test.cc"]),
    data = [
        "//nfsxdr/cli:nfsxdr",
        "//examples:sparse_copy",
    ],
    deps = [
        ":fuse_mount",
        "//nfsxdr",
        "//tests/nfs4:memory_source",
        "//tests/support:files",
        "//tests/support:subprocess",
        "//tests/support:wire",
    ],
)
