workspace(name = "nfsxdr")

load("//third_party:repositories.bzl", "nfsxdr_system_libraries")

nfsxdr_system_libraries()

# Bazel would download these. Local copies let it build with no network.

local_repository(
    name = "rules_cc",
    path = "third_party/stand_ins/rules_cc",
)

local_repository(
    name = "rules_python",
    path = "third_party/stand_ins/rules_python",
)

local_repository(
    name = "remote_coverage_tools",
    path = "third_party/stand_ins/remote_coverage_tools",
)

local_repository(
    name = "bazel_skylib",
    path = "/usr/share/bazel/tools/skylib",
)

local_repository(
    name = "rules_java",
    path = "/usr/share/bazel/rules/java",
)
