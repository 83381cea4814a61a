load("//bazel:defs.bzl", "nfsxdr_cc_test")

package(default_testonly = True)

nfsxdr_cc_test(
    name = "options_test",
    srcs = ["options_test.cc"],
    data = ["certificates.sh"],
    deps = [
        "//nfsxdr/remote",
        "//nfsxdr/server",
    ],
)

sh_test(
    name = "tls_test",
    size = "medium",
    srcs = ["tls_test.py"],
    data = [
        "certificates.sh",
        "relay.py",
        "//nfsxdr/cli:nfsxdr",
    ],
)
