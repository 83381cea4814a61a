load("//bazel:defs.bzl", "nfsxdr_cc_binary")

# benchmarks/tls/run starts it.
nfsxdr_cc_binary(
    name = "versus_openssl",
    testonly = True,
    srcs = ["versus_openssl.cc"],
    linkopts = [
        "-lssl",
        "-lcrypto",
    ],
    deps = [
        "//nfsxdr/remote",
        "//nfsxdr/server",
    ],
)
