package(default_testonly = True)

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
