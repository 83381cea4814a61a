load("//bazel:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

nfsxdr_cc_test(
    name = "hex_test",
    srcs = ["hex_test.cc"],
    deps = [
        "//nfsxdr/capture/input",
        "//nfsxdr/walk",
    ],
)

nfsxdr_cc_test(
    name = "printable_test",
    srcs = ["printable_test.cc"],
    deps = ["//nfsxdr/xdr:printable"],
)

nfsxdr_cc_test(
    name = "command_test",
    size = "medium",
    srcs = ["command_test.cc"],
    data = [
        "//nfsxdr/cli:nfsxdr",
        "//nfsxdr/compiler:xdrc",
        "//tests/captures",
    ],
    deps = [
        "//nfsxdr:version",
        "//nfsxdr/json",
        "//tests/support:subprocess",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

nfsxdr_cc_library(
    name = "capture_trial",
    testonly = True,
    srcs = ["capture_trial.cc"],
    hdrs = ["capture_trial.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//nfsxdr/capture",
        "//nfsxdr/testing:entropy",
        "//nfsxdr/walk:wire",
        "//tests/support:capture_writer",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_cc_test(
    name = "capture_test",
    size = "medium",
    srcs = [
        "capture_test.cc",
        "packet_forms_test.cc",
        "reassembly_test.cc",
        "splitter_test.cc",
    ],
    data = [
        "//nfsxdr/cli:nfsxdr",
        "//tests/captures",
    ],
    deps = [
        ":capture_trial",
        "//nfsxdr/capture:streams",
        "//nfsxdr/json",
        "//nfsxdr/walk:wire",
        "//tests/support:subprocess",
        "//tests/support:tshark",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)
