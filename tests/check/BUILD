load("//bazel:defs.bzl", "nfsxdr_cc_fuzzer", "nfsxdr_cc_library", "nfsxdr_cc_test")

package(default_testonly = True)

nfsxdr_cc_library(
    name = "script",
    srcs = ["script.cc"],
    hdrs = ["script.h"],
    deps = [
        "//nfsxdr/capture:streams",
        "//nfsxdr/check",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_test(
    name = "check_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":script",
        "//examples/fuzz_encoder:harness",
        "//tests/kit:faulty_codecs",
    ],
)

sh_test(
    name = "command_test",
    size = "medium",
    srcs = ["command_test.py"],
    data = [
        "//nfsxdr/cli:nfsxdr",
        "//tests/captures",
    ],
)

nfsxdr_cc_fuzzer(
    name = "check_fuzzer",
    srcs = ["check_fuzzer.cc"],
    deps = [
        ":script",
        "//nfsxdr/testing:arbitrary",
        "//tests/fuzz:support",
    ],
)
