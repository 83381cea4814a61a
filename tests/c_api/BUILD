load("//bazel:defs.bzl", "nfsxdr_cc_fuzzer", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_library(
    name = "exercise",
    testonly = True,
    srcs = ["exercise.cc"],
    hdrs = ["exercise.h"],
    deps = [
        "//nfsxdr/c",
        "//nfsxdr/proto",
        "//nfsxdr/testing:arbitrary",
        "//nfsxdr/testing:entropy",
        "//nfsxdr/testing:scenario",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_test(
    name = "c_api_test",
    srcs = ["c_api_test.cc"],
    deps = [
        ":exercise",
        "//nfsxdr/c",
        "//nfsxdr/c:oracle",
        "//tests/support:allocations",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_fuzzer(
    name = "c_api_fuzzer",
    srcs = ["c_api_fuzzer.cc"],
    deps = [":exercise"],
)

sh_test(
    name = "example_test",
    size = "small",
    srcs = ["example_test.sh"],
    args = ["$(rootpath //examples/c_read_plus)"],
    data = ["//examples/c_read_plus"],
)
