load("//bazel:defs.bzl", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "hex_test",
    srcs = ["hex_test.cc"],
    deps = [
        "//nfsxdr/cli:input",
        "//nfsxdr/print:escape",
    ],
)

nfsxdr_cc_test(
    name = "command_test",
    size = "medium",
    srcs = ["command_test.cc"],
    data = [
        "//nfsxdr/cli:nfsxdr",
        "//tests/captures",
    ],
    deps = [
        "//nfsxdr:version",
        "//nfsxdr/print:json",
        "//tests/support:subprocess",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)
