# Fuzz targets for the library's own code. scripts/fuzz runs them.

load("//bazel:defs.bzl", "nfsxdr_cc_fuzzer", "nfsxdr_cc_library")

package(default_testonly = True)

# Only fuzz targets use these, so no other configuration need compile them.
_FUZZING_ONLY = select({
    "//bazel:asan": [],
    "//conditions:default": ["//bazel:incompatible"],
})

nfsxdr_cc_library(
    name = "support",
    srcs = ["seeds.cc"],
    hdrs = ["seeds.h"],
    target_compatible_with = _FUZZING_ONLY,
    visibility = ["//:__subpackages__"],
    deps = [
        "//nfsxdr/testing:entropy",
        "//tests/support:require",
    ],
)

nfsxdr_cc_library(
    name = "entry_points",
    srcs = ["entry_points.cc"],
    hdrs = ["entry_points.h"],
    target_compatible_with = _FUZZING_ONLY,
    deps = [
        ":support",
        "//nfsxdr/print",
        "//nfsxdr/schema",
        "//nfsxdr/testing:geometry",
        "//nfsxdr/testing:mutator",
        "//nfsxdr/walk:wire",
        "//nfsxdr/xdr",
    ],
    alwayslink = True,
)

nfsxdr_cc_fuzzer(
    name = "buffer_fuzzer",
    srcs = ["buffer_fuzzer.cc"],
    deps = [
        ":support",
        "//tests/xdr:buffer_model",
    ],
)

nfsxdr_cc_fuzzer(
    name = "read_fuzzer",
    srcs = ["read_fuzzer.cc"],
    deps = [
        ":support",
        "//tests/kit:read_properties",
    ],
)

genrule(
    name = "accessors",
    srcs = ["//nfsxdr/proto:generated"],
    outs = ["accessors.h"],
    cmd = "python3 $(location list_accessors.py) $$(printf '%s\\n' $(SRCS) | grep '[.]h$$') >$@",
    tools = ["list_accessors.py"],
)

nfsxdr_cc_fuzzer(
    name = "decode_fuzzer",
    srcs = [
        "accessors.h",
        "decode_fuzzer.cc",
        "rdma_entry_points.cc",
        "rdma_entry_points.h",
        "rpc_entry_points.cc",
        "rpc_entry_points.h",
    ],
    deps = [
        ":entry_points",
        "//nfsxdr/nfs4",
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/rdma",
        "//nfsxdr/rpc",
    ],
)

nfsxdr_cc_fuzzer(
    name = "compound_fuzzer",
    srcs = ["compound_fuzzer.cc"],
    deps = [
        ":entry_points",
        "//nfsxdr/nfs4",
        "//nfsxdr/pnfs",
        "//nfsxdr/testing:scenario",
    ],
)

nfsxdr_cc_fuzzer(
    name = "compiler_fuzzer",
    srcs = ["compiler_fuzzer.cc"],
    deps = [
        ":support",
        "//nfsxdr/compiler",
    ],
)

nfsxdr_cc_fuzzer(
    name = "cli_fuzzer",
    srcs = ["cli_fuzzer.cc"],
    deps = [
        ":entry_points",
        "//nfsxdr/capture:streams",
        "//nfsxdr/capture/input",
        "//nfsxdr/cli:rpc_printer",
        "//nfsxdr/json",
        "//nfsxdr/rpc",
        "//nfsxdr/walk",
    ],
)

nfsxdr_cc_fuzzer(
    name = "capture_fuzzer",
    srcs = ["capture_fuzzer.cc"],
    deps = [
        ":entry_points",
        "//nfsxdr/cli:rpc_printer",
        "//nfsxdr/walk",
        "//tests/cli:capture_trial",
    ],
)

nfsxdr_cc_fuzzer(
    name = "layout_fuzzer",
    srcs = ["layout_fuzzer.cc"],
    deps = [
        ":support",
        "//tests/pnfs:models",
        "//tests/pnfs:samples",
        "//tests/support:require",
        "//tests/support:wire",
    ],
)

nfsxdr_cc_fuzzer(
    name = "server_call_fuzzer",
    srcs = ["server_call_fuzzer.cc"],
    deps = [
        ":entry_points",
        "//nfsxdr",
    ],
)

nfsxdr_cc_fuzzer(
    name = "client_call_fuzzer",
    srcs = ["client_call_fuzzer.cc"],
    deps = [
        ":entry_points",
        "//nfsxdr",
    ],
)
