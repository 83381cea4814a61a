# shellcheck shell=bash
# Installs the Debian packages that a script needs. Source this file.

# need_packages PACKAGE...: installs those that are missing, and says so first.
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not a Debian system, so nothing is installed. These are needed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Packages are missing and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
  # Two scripts may be here at once, and apt-get does not wait for its own locks.
  local apt=("${as_root[@]}" flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive)
  "${apt[@]}" apt-get update -qq >&2 || return
  "${apt[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

# What builds the library, the command and the examples.
readonly BUILD_PACKAGES=(
  bazel-bootstrap bazel-rules-java bazel-skylib g++ pkg-config
  libabsl-dev libasio-dev libcli11-dev libpcap-dev libsqlite3-dev liburing-dev nbdkit-plugin-dev
  libssl-dev nlohmann-json3-dev zlib1g-dev
)

# What builds and runs the tests and benchmarks.
readonly TEST_PACKAGES=(
  "${BUILD_PACKAGES[@]}"
  libbenchmark-dev libgmock-dev libgtest-dev python3
  libtirpc-dev rpcsvc-proto tshark e2fsprogs openssl
)

# What --config=clang, --config=asan and --config=tsan add.
readonly CLANG_PACKAGES=(clang-19 libclang-rt-19-dev lld-19 llvm-19)

# What scripts/package needs.
# shellcheck disable=SC2034
readonly PACKAGING_PACKAGES=(
  cmake dpkg-dev g++ git ninja-build libabsl-dev libbenchmark-dev nlohmann-json3-dev
  libasio-dev libcli11-dev libpcap-dev libssl-dev liburing-dev zlib1g-dev
)

# need_test_packages [BAZEL_ARGUMENT...]: installs what a test build with these arguments needs.
need_test_packages() {
  local packages=("${TEST_PACKAGES[@]}")
  if [[ $* =~ --config[=\ ](clang|asan|tsan) ]]; then packages+=("${CLANG_PACKAGES[@]}"); fi
  need_packages "${packages[@]}"
}
