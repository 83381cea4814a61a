# Finds the RPC messages in packet captures and saved streams, for the nfsxdr command.

load("//bazel:defs.bzl", "nfsxdr_cc_library")

package(default_visibility = ["//:__subpackages__"])

nfsxdr_cc_library(
    name = "exchange",
    srcs = [
        "exchange.cc",
        "marks.cc",
    ],
    hdrs = [
        "exchange.h",
        "marks.h",
    ],
    deps = [
        "//nfsxdr/print:wire",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_cc_library(
    name = "streams",
    srcs = [
        "pairing.cc",
        "search.cc",
        "splitter.cc",
        "streams.cc",
    ],
    hdrs = [
        "pairing.h",
        "search.h",
        "splitter.h",
        "streams.h",
    ],
    deps = [
        ":exchange",
        "//nfsxdr/cli:input",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

nfsxdr_cc_library(
    name = "traffic",
    srcs = [
        "capture.cc",
        "conversation.cc",
        "gzip.cc",
        "interfaces.cc",
        "ip_fragments.cc",
        "packet.cc",
        "packet_reader.cc",
        "tcp_connection.cc",
        "tcp_order.cc",
        "traffic.cc",
    ],
    hdrs = [
        "capture.h",
        "conversation.h",
        "gzip.h",
        "interfaces.h",
        "ip_fragments.h",
        "packet.h",
        "packet_reader.h",
        "tcp_connection.h",
        "tcp_order.h",
        "traffic.h",
    ],
    deps = [
        ":exchange",
        ":streams",
        "//nfsxdr/cli:input",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@libpcap",
        "@libz",
    ],
)
