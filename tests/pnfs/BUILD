load("//bazel:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_library(
    name = "samples",
    testonly = True,
    hdrs = ["samples.h"],
    visibility = [
        "//tests/fuzz:__pkg__",
    ],
    deps = [
        "//nfsxdr/pnfs",
        "//nfsxdr/print",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_library(
    name = "models",
    testonly = True,
    srcs = [
        "disk_model.cc",
        "extent_model.cc",
    ],
    hdrs = ["models.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = [
        ":samples",
        "//nfsxdr/testing:entropy",
        "//tests/support:require",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_test(
    name = "map_test",
    size = "medium",
    srcs = [
        "block_map_test.cc",
        "stripe_map_test.cc",
    ],
    deps = [
        ":models",
        ":samples",
        "//tests/support:allocations",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_test(
    name = "builder_test",
    srcs = ["builder_test.cc"],
    deps = [
        ":samples",
        "//nfsxdr",
        "//tests/support:allocations",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_test(
    name = "peers_test",
    size = "medium",
    srcs = ["peers_test.cc"],
    data = [
        "//nfsxdr/cli:nfsxdr",
        "//tests/captures",
    ],
    deps = [
        ":samples",
        "//nfsxdr",
        "//tests/support:subprocess",
        "//tests/support:tshark",
        "//tests/support:wire",
    ],
)
