# For scripts/released. The code of commit cc48c13 made the samples, which must never be made again:
# values.gz has seeded values of every type, whole and damaged, and table.json is a saved table.

load("//bazel:defs.bzl", "nfsxdr_cc_binary")

nfsxdr_cc_binary(
    name = "encode_json",
    testonly = True,
    srcs = ["encode_json.cc"],
    deps = [
        "//nfsxdr/json",
        "//nfsxdr/walk",
    ],
)
