load("//bazel:defs.bzl", "nfsxdr_cc_library")

# Other projects use //nfsxdr, which holds all of these.
package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "compound",
    srcs = [
        "compound_reply.cc",
        "compound_server.cc",
        "internal/any_result.cc",
        "internal/op_rules.cc",
        "write_verifier.cc",
    ],
    hdrs = [
        "compound_client.h",
        "compound_reply.h",
        "compound_server.h",
        "internal/op_rules.h",
        "internal/record_writer.h",
        "internal/result_reader.h",
        "write_verifier.h",
    ],
    deps = [
        ":problem",
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
    ],
)

# The contract that every builder keeps, and the problems that it reports.
nfsxdr_cc_library(
    name = "problem",
    srcs = [
        "internal/hold.cc",
        "problem.cc",
    ],
    hdrs = [
        "internal/hold.h",
        "problem.h",
    ],
    deps = [
        "//nfsxdr/proto",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "file_range",
    hdrs = ["file_range.h"],
)

nfsxdr_cc_library(
    name = "zero_scan",
    srcs = [
        "internal/zero_scan.cc",
        "zero_scan.cc",
    ],
    hdrs = [
        "internal/zero_scan.h",
        "zero_scan.h",
    ],
    deps = [
        ":file_range",
        "//nfsxdr/xdr",
    ],
)

# READ, READ_PLUS and WRITE, for both sides.
nfsxdr_cc_library(
    name = "read",
    srcs = [
        "filled_buffers.cc",
        "internal/ledger.cc",
        "internal/lending.cc",
        "landing.cc",
        "read_builder.cc",
        "internal/read_encoding.cc",
        "read_parser.cc",
        "read_plus_builder.cc",
        "internal/segment_splitter.cc",
        "internal/segment_splitter.h",
        "segment_walk.cc",
        "segment_writer.cc",
        "write_builder.cc",
    ],
    hdrs = [
        "data_slot.h",
        "filled_buffers.h",
        "internal/ledger.h",
        "internal/lending.h",
        "landing.h",
        "read_builder.h",
        "internal/read_encoding.h",
        "read_parser.h",
        "read_plus_builder.h",
        "read_source.h",
        "segment_walk.h",
        "segment_writer.h",
        "write_builder.h",
    ],
    deps = [
        ":compound",
        ":file_range",
        ":problem",
        ":zero_scan",
        "//nfsxdr/proto",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "payload_locator",
    srcs = ["payload_locator.cc"],
    hdrs = ["payload_locator.h"],
    deps = [
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
    ],
)

# Typed fattr4, and the builders for READDIR and LISTXATTRS.
nfsxdr_cc_library(
    name = "attributes",
    srcs = [
        "attributes.cc",
        "readdir.cc",
    ],
    hdrs = [
        "internal/attribute_writer.h",
        "attributes.h",
        "internal/item_budget.h",
        "listxattrs.h",
        "readdir.h",
    ],
    deps = [
        ":problem",
        "//nfsxdr/proto",
        "//nfsxdr/xdr",
    ],
)

# The server loop, with typed handlers.
nfsxdr_cc_library(
    name = "server_call",
    srcs = [
        "answer.cc",
        "internal/call_state.cc",
    ],
    hdrs = [
        "answer.h",
        "handler.h",
        "internal/call_state.h",
        "internal/flat_loop.h",
        "internal/flat_results.h",
        "internal/handler_checks.h",
        "serve_options.h",
        "server_call.h",
    ],
    deps = [
        ":attributes",
        ":compound",
        ":read",
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
    ],
)

# A whole call and a whole reply, for clients and proxies.
nfsxdr_cc_library(
    name = "client_call",
    srcs = [
        "decode_reply.cc",
        "readdir_walk.cc",
    ],
    hdrs = [
        "decode_reply.h",
        "encode_call.h",
        "internal/relay_message.h",
        "read_plus_reader.h",
        "readdir_walk.h",
        "relay.h",
    ],
    deps = [
        ":attributes",
        ":compound",
        ":read",
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
    ],
)

filegroup(
    name = "headers",
    srcs = glob(["**/*.h"]),
    visibility = ["//nfsxdr:__pkg__"],
)
