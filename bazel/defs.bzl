"""The project's C and C++ rules.

They carry the language level and the warnings themselves, because a project that depends on
nfsxdr does not read its .bazelrc. A target whose sources are .c files is compiled as C99.
"""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

_JOINED = str(Label("//bazel:joined"))

def _copts(srcs, copts):
    is_c = type(srcs) == "list" and any([src.endswith(".c") for src in srcs])
    return ["-std=c99" if is_c else "-std=c++20", "-Wall", "-Wextra"] + copts

def _sources(name, srcs, deps, apart):
    """Returns `srcs` and `deps`. In our unoptimised builds, a target's .cc files are compiled as one.

    Most of their cost is in parsing the same headers. `-c opt` and `--config=apart` show that each
    file stands alone. `apart` is for a target whose files reuse a local name.
    """
    units = [src for src in srcs if src.endswith(".cc")]
    if apart or len(units) < 2 or [unit for unit in units if ":" in unit]:
        return {"srcs": srcs, "deps": deps}
    folder = native.package_name()
    native.genrule(
        name = name + "_joined",
        outs = [name + "_joined.cc"],
        cmd = "printf '#include \"%s/%%s\"  // NOLINT\\n' %s >$@" % (folder, " ".join(units)),
        visibility = ["//visibility:private"],
    )
    cc_library(name = name + "_parts", textual_hdrs = units, visibility = ["//visibility:private"])
    joined = [src for src in srcs if src not in units] + [name + "_joined.cc"]
    return {
        "srcs": select({_JOINED: joined, "//conditions:default": srcs}),
        "deps": deps + select({_JOINED: [name + "_parts"], "//conditions:default": []}),
    }

def nfsxdr_cc_library(name, srcs = [], copts = [], deps = [], apart = False, **kwargs):
    """A static cc_library."""
    kwargs.update(_sources(name, srcs, deps, apart))
    cc_library(name = name, copts = _copts(srcs, copts), linkstatic = True, **kwargs)

def nfsxdr_cc_binary(name, srcs = [], copts = [], deps = [], apart = False, **kwargs):
    """A cc_binary."""
    kwargs.update(_sources(name, srcs, deps, apart))
    cc_binary(name = name, copts = _copts(srcs, copts), **kwargs)

def nfsxdr_cc_test(name, srcs = [], copts = [], deps = [], apart = False, size = "small", **kwargs):
    """A cc_test that links GoogleTest and its main()."""
    gtest = ["@googletest//:gtest", "@googletest//:gtest_main"]
    kwargs.update(_sources(name, srcs, deps + gtest, apart))
    cc_test(name = name, copts = _copts(srcs, copts), size = size, **kwargs)

def nfsxdr_cc_fuzzer(name, linkopts = [], tags = [], **kwargs):
    """A libFuzzer binary. It builds with --config=asan; wildcards skip it otherwise."""
    nfsxdr_cc_binary(
        name = name,
        linkopts = linkopts + ["-fsanitize=fuzzer"],
        tags = tags + ["fuzzer"],
        target_compatible_with = select({
            "//bazel:asan": [],
            "//conditions:default": ["//bazel:incompatible"],
        }),
        testonly = True,
        **kwargs
    )
