"""Builds a C++ library from .x files."""

load("//bazel:defs.bzl", "nfsxdr_cc_library")

def nfsxdr_xdr_library(name, srcs, namespace = None, annotations = None, **kwargs):
    """A cc_library whose one header is PACKAGE/NAME.h.

    Args:
      name: the library's name.
      srcs: the .x files, with any that they include.
      namespace: the C++ namespace; `name` unless it is given here or in the annotations.
      annotations: a side file of annotations.
      **kwargs: passed to cc_library.
    """
    compiler = str(Label("//nfsxdr/compiler:xdrc"))
    output = "/".join([part for part in [native.package_name(), name] if part])
    arguments = ["--output=" + output, '--root="$${header%%/%s.h}"' % output]
    if namespace:
        arguments.append("--namespace=" + namespace)
    if annotations:
        arguments.append("--annotations=$(location %s)" % annotations)
    arguments += ["$(locations %s)" % src for src in srcs]
    native.genrule(
        name = name + "_source",
        srcs = srcs + ([annotations] if annotations else []),
        outs = [name + ".h", name + ".cc"],
        cmd = "header=$(location %s.h); $(location %s) %s" % (name, compiler, " ".join(arguments)),
        tools = [compiler],
    )
    nfsxdr_cc_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        deps = [Label("//nfsxdr/xdr")],
        **kwargs
    )
