"""Compiles the C++ in Markdown pages."""

load("//bazel:defs.bzl", "nfsxdr_cc_library")

def compiled_pages_test(name, pages, deps):
    """A test that passes if the ```cpp blocks of each page, joined in order, compile.

    Args:
      name: the test's name.
      pages: Markdown files.
      deps: the libraries that the blocks include.
    """
    libraries = []
    for page in pages:
        stem = page.split(":")[-1][:-len(".md")].replace("/", "_") + "_page"
        native.genrule(
            name = stem + "_source",
            srcs = [page, "extract_cpp.sh"],
            outs = [stem + ".cc"],
            cmd = "bash $(location extract_cpp.sh) $(location %s) >$@" % page,
        )
        nfsxdr_cc_library(
            name = stem,
            testonly = True,
            srcs = [stem + ".cc"],
            # An example shows a value or a parameter without always going on to use it.
            copts = ["-Wno-unused", "-Wno-unused-parameter"],
            deps = deps,
        )
        libraries.append(stem)

    # The pages are not linked: they may declare what the reader supplies, and each may have a main.
    native.sh_test(
        name = name,
        size = "small",
        srcs = ["pages_test.sh"],
        args = ["$(rootpath :%s.cc)" % library for library in libraries],
        data = libraries + [library + ".cc" for library in libraries],
        # A sanitizer adds nothing to code that is not run.
        target_compatible_with = select({
            "//bazel:asan": ["//bazel:incompatible"],
            "//bazel:tsan": ["//bazel:incompatible"],
            "//conditions:default": [],
        }),
    )
