"""The project's C and C++ rules.

They carry the language level and the warnings themselves, because a project that depends on
nfsxdr does not read its .bazelrc. A target whose sources are .c files is compiled as C99.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

def _copts(srcs, copts):
    is_c = type(srcs) == "list" and any([src.endswith(".c") for src in srcs])
    return ["-std=c99" if is_c else "-std=c++20", "-Wall", "-Wextra"] + copts

def nfsxdr_cc_library(name, srcs = [], copts = [], **kwargs):
    """A static cc_library."""
    cc_library(name = name, srcs = srcs, copts = _copts(srcs, copts), linkstatic = True, **kwargs)

def nfsxdr_cc_binary(name, srcs = [], copts = [], **kwargs):
    """A cc_binary."""
    cc_binary(name = name, srcs = srcs, copts = _copts(srcs, copts), **kwargs)

def nfsxdr_cc_test(name, srcs = [], copts = [], deps = [], size = "small", **kwargs):
    """A cc_test that links GoogleTest and its main()."""
    cc_test(
        name = name,
        srcs = srcs,
        copts = _copts(srcs, copts),
        deps = deps + ["@googletest//:gtest", "@googletest//:gtest_main"],
        size = size,
        **kwargs
    )

def nfsxdr_cc_fuzzer(name, linkopts = [], tags = [], **kwargs):
    """A libFuzzer binary. It builds with --config=asan; wildcards skip it otherwise."""
    nfsxdr_cc_binary(
        name = name,
        linkopts = linkopts + ["-fsanitize=fuzzer"],
        tags = tags + ["fuzzer"],
        target_compatible_with = select({
            "//build:asan": [],
            "//conditions:default": ["//build:incompatible"],
        }),
        testonly = True,
        **kwargs
    )
