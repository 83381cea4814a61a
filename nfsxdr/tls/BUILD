load("//bazel:defs.bzl", "nfsxdr_cc_library")

# TLS for the server and the client. Only --define=nfsxdr_tls=true brings in OpenSSL.

config_setting(
    name = "enabled",
    define_values = {"nfsxdr_tls": "true"},
)

nfsxdr_cc_library(
    name = "tls",
    visibility = ["//visibility:public"],
    deps = [":interface"] + select({
        ":enabled": [":with_openssl"],
        "//conditions:default": [":without_openssl"],
    }),
)

nfsxdr_cc_library(
    name = "interface",
    hdrs = [
        "internal/tls_stream.h",
        "tls_options.h",
    ],
    visibility = ["//:__subpackages__"],
)

nfsxdr_cc_library(
    name = "with_openssl",
    srcs = glob(["internal/openssl/*"]),
    linkopts = [
        "-lssl",
        "-lcrypto",
    ],
    deps = [
        ":interface",
        "//nfsxdr/xdr",
    ],
)

nfsxdr_cc_library(
    name = "without_openssl",
    srcs = ["internal/without_openssl.cc"],
    deps = [":interface"],
)
