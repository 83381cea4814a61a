load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")
load(":pages.bzl", "compiled_pages_test")

# Each page is one translation unit, so its blocks are whole declarations with their includes.
compiled_pages_test(
    name = "pages_test",
    pages = ["//:README.md"] + glob(["*.md"]),
    deps = [
        "//nfsxdr",
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/rdma",
        "//nfsxdr/remote",
        "//nfsxdr/server",
        "//nfsxdr/session:server",
        "//nfsxdr/testing:scenario",
    ],
)

genrule(
    name = "c_api_source",
    srcs = ["c-api.md"],
    outs = ["c_api_page.c"],
    cmd = "bash $(location extract_cpp.sh) $< c >$@",
    tools = ["extract_cpp.sh"],
)

nfsxdr_cc_library(
    name = "c_api_blocks",
    testonly = True,
    srcs = ["c_api_page.c"],
    copts = ["-pedantic"],  # This also fails if no block was found.
    deps = [
        "//nfsxdr/c",
        "//nfsxdr/remote",
    ],
)

# For Linux to mount. scripts/consumers builds and runs all the tutorial's programs.
genrule(
    name = "tutorial_server_source",
    srcs = [
        "extract_cpp.sh",
        "tutorial.md",
    ],
    outs = ["tutorial_server.cc"],
    cmd = "bash $(location extract_cpp.sh) $(location tutorial.md) 'cpp server.cc' >$@",
)

nfsxdr_cc_binary(
    name = "tutorial_server",
    testonly = True,
    srcs = ["tutorial_server.cc"],
    deps = ["//nfsxdr/server:network"],
)
