load(":pages.bzl", "compiled_pages_test")

# Each page is one translation unit, so its blocks are whole declarations with their includes.
compiled_pages_test(
    name = "pages_test",
    pages = ["//:README.md"] + glob(["*.md"]),
    deps = [
        "//nfsxdr",
        "//nfsxdr/nfs4:attributes",
        "//nfsxdr/nfs4:compound",
        "//nfsxdr/nfs4:payload_locator",
        "//nfsxdr/pnfs",
        "//nfsxdr/print",
        "//nfsxdr/proto",
        "//nfsxdr/rpc",
        "//nfsxdr/xdr",
    ],
)
