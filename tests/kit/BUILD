load("//bazel:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

package(default_testonly = True)

nfsxdr_cc_library(
    name = "read_properties",
    srcs = [
        "landing_properties.cc",
        "read_properties.cc",
        "read_trial.cc",
        "read_trial.h",
    ],
    hdrs = ["read_properties.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = [
        "//nfsxdr/nfs4",
        "//nfsxdr/testing:entropy",
        "//nfsxdr/testing:geometry",
        "//nfsxdr/testing:scenario",
        "//nfsxdr/walk",
    ],
)

genrule(
    name = "plant_faults",
    srcs = ["//examples/fuzz_encoder:my_codec.c"],
    outs = ["faulty_codecs.c"],
    cmd = "$(location plant_faults.sh) $< >$@",
    tools = ["plant_faults.sh"],
)

nfsxdr_cc_library(
    name = "faulty_codecs",
    srcs = ["faulty_codecs.c"],
    copts = [
        "-w",
        "-D_DEFAULT_SOURCE",
    ],
    visibility = ["//tests/check:__pkg__"],
    deps = [
        "//examples/fuzz_encoder:my_codec",
        "@libtirpc",
    ],
)

nfsxdr_cc_test(
    name = "kit_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":faulty_codecs",
        ":read_properties",
        "//examples/fuzz_encoder:harness",
        "//nfsxdr/c:testing",
        "//nfsxdr/nfs4",
        "//nfsxdr/testing:matchers",
        "//nfsxdr/testing:mutator",
        "//nfsxdr/testing:round_trip",
        "//nfsxdr/testing:segment_benchmark",
        "//nfsxdr/walk:wire",
    ],
)

sh_test(
    name = "generate_test",
    size = "small",
    srcs = ["generate_test.py"],
    data = ["//nfsxdr/cli:nfsxdr"],
)
