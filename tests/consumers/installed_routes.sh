# shellcheck shell=bash
# The checks of scripts/consumers that start from an installed tree. Each takes its prefix.

run_installed_programs() {
  cd "$(new_project)" || return
  export PKG_CONFIG_PATH
  PKG_CONFIG_PATH=$(echo "$1"/lib/*/pkgconfig)
  diff <("$1/bin/nfsxdr" --version) <(echo "nfsxdr $(pkg-config --modversion nfsxdr)")
  echo 'struct point { int x; hyper y; };' >point.x
  "$1/bin/xdrc" point.x
  g++ -std=c++20 -fsyntax-only -I. -I"$1/include" point_xdr.cc
}

# No installed header may need one that was left out.
compile_installed_headers() {
  cd "$1/include" || return
  find nfsxdr -name '*.h' -printf '#include "%p"\n' | g++ -std=c++20 -E -I. -xc++ - >/dev/null
}

build_with_pkg_config() {
  local package flags
  cd "$(new_project)" || return
  export PKG_CONFIG_PATH LD_LIBRARY_PATH
  PKG_CONFIG_PATH=$(echo "$1"/lib/*/pkgconfig)
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir nfsxdr)
  local compile=(cc -std=c99 -pedantic -Wall -Wextra -Werror)
  for package in nfsxdr nfsxdr-c; do
    read -ra flags < <(pkg-config --cflags --libs "$package")
    "${compile[@]}" round_trip.c "${flags[@]}" -o "$package"
    expect_round_trip "./$package"
  done
  read -ra flags < <(pkg-config --cflags --libs nfsxdr-testing)
  "${compile[@]}" judge.c "${flags[@]}" -o judge
  ./judge

  expect_only_libc "$LD_LIBRARY_PATH/libnfsxdr-c.so.0"
  # The shared library exports the functions of the C headers, and nothing else.
  diff <(nm --dynamic --defined-only --just-symbols "$LD_LIBRARY_PATH/libnfsxdr-c.so.0" | sort) \
    <(cc -E -I"$1/include" "$1/include/nfsxdr/c/nfsxdr.h" | grep -oP 'nfsxdr_\w+(?=\()' | sort)
}

build_with_find_package() {
  cd "$(new_project)" || return
  cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$1"
  grep -q "^nfsxdr_DIR:PATH=$1/" build/CMakeCache.txt
  cmake --build build --parallel "$(nproc)"
  expect_round_trip build/round_trip build/round_trip_c
  build/optional_parts
}
