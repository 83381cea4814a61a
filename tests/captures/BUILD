filegroup(
    name = "captures",
    srcs = glob([
        "*.calls",
        "*.replies",
    ]),
    visibility = ["//:__subpackages__"],
)
