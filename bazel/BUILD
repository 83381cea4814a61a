package(default_visibility = ["//:__subpackages__"])

config_setting(
    name = "asan",
    define_values = {"nfsxdr_sanitizer": "asan"},
)

config_setting(
    name = "tsan",
    define_values = {"nfsxdr_sanitizer": "tsan"},
)

config_setting(
    name = "sanitized",
    define_values = {"nfsxdr_sanitized": "true"},
    visibility = ["//visibility:public"],
)

# See _sources in defs.bzl.
config_setting(
    name = "joined",
    define_values = {"nfsxdr_joined": "true"},
    values = {"compilation_mode": "fastbuild"},
    visibility = ["//visibility:public"],
)

# No platform has this value, so a target that asks for it is skipped.
# Debian's Bazel lacks @platforms//:incompatible.
constraint_setting(name = "impossible")

constraint_value(
    name = "incompatible",
    constraint_setting = ":impossible",
)
