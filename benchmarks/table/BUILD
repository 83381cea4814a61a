# What scripts/table runs.
filegroup(
    name = "table",
    srcs = glob(["*.py"]),
    visibility = ["//tests/client:__pkg__"],
)
