filegroup(
    name = "captures",
    srcs = glob([
        "*.calls",
        "*.pcap",
        "*.replies",
    ]),
    visibility = ["//:__subpackages__"],
)
