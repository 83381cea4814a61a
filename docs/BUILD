load("//bazel:defs.bzl", "nfsxdr_cc_binary", "nfsxdr_cc_library")
load(":pages.bzl", "compiled_pages_test")

# Each page is one translation unit, so its blocks are whole declarations with their includes.
compiled_pages_test(
    name = "pages_test",
    pages = ["//:README.md"] + glob(["*.md"]),
    deps = [
        "//nfsxdr",
        "//nfsxdr/interop:status",
        "//nfsxdr/print",
        "//nfsxdr/proto:nfs3",
        "//nfsxdr/rdma",
        "//nfsxdr/remote",
        "//nfsxdr/session:client",
        "//nfsxdr/session:server",
        "//nfsxdr/testing:mutator",
        "//nfsxdr/testing:round_trip",
        "//nfsxdr/testing:scenario",
        "@abseil-cpp//absl/status:statusor",
    ],
)

genrule(
    name = "c_api_source",
    srcs = [
        "c-api.md",
        "files.md",
        "remote-files.md",
        "session-client.md",
    ],
    outs = ["c_api_page.c"],
    cmd = "for page in $(SRCS); do bash $(location extract_cpp.sh) $$page c; done >$@",
    tools = ["extract_cpp.sh"],
)

nfsxdr_cc_library(
    name = "c_api_blocks",
    testonly = True,
    srcs = ["c_api_page.c"],
    copts = ["-pedantic"],  # This also fails if no block was found.
    deps = [
        "//nfsxdr/c",
        "//nfsxdr/c:oracle",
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
    deps = [
        "//nfsxdr",
        "//nfsxdr/session:server",
    ],
)
