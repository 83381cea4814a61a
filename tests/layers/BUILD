sh_test(
    name = "layers_test",
    size = "small",
    srcs = ["layers_test.sh"],
    data = ["//:scripts/lib/layers.py"],
)
