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
    size = "medium",
    srcs = glob([
        "*_test.cc",
        "faulty_*",
    ]),
    local_defines = select({
        "//bazel:sanitized": ["SANITIZED"],
        "//conditions:default": [],
    }),
    tags = ["no-sandbox"],  # whose user namespace has only one user
    deps = [
        ":script",
        "//nfsxdr/capture",
        "//nfsxdr/check/live",
        "//nfsxdr/server:network",
        "//examples/fuzz_encoder:harness",
        "//tests/kit:faulty_codecs",
        "//tests/support:capture_writer",
        "//tests/support:require",
        "//tests/support:subprocess",
    ],
)

sh_test(
    name = "command_test",
    size = "medium",
    srcs = ["command_test.py"],
    data = [
        "//examples:sqlite_server",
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
