load("//build:defs.bzl", "nfsxdr_cc_library", "nfsxdr_cc_test")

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
        "//nfsxdr/nfs4:read",
        "//nfsxdr/print:escape",
        "//nfsxdr/print:wire",
        "//nfsxdr/testing:entropy",
        "//nfsxdr/testing:geometry",
        "//nfsxdr/testing:scenario",
    ],
)

nfsxdr_cc_test(
    name = "read_properties_test",
    srcs = ["read_properties_test.cc"],
    deps = [":read_properties"],
)
