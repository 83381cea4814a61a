load("//build:defs.bzl", "nfsxdr_cc_binary")

package(default_testonly = True)

# Runs in the Linux guest, on a mount of the server.
nfsxdr_cc_binary(
    name = "file_exerciser",
    srcs = ["file_exerciser.cc"],
    deps = ["//nfsxdr/testing:entropy"],
)
