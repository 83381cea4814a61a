# shellcheck shell=bash
# Follows docs/testing.md, and the vectors of docs/command.md, in an empty folder.

# follow_fuzzing DOCS PREFIX: the checkout's docs/, and an installed tree.
follow_fuzzing() {
  local docs=$1 prefix=$2 name
  need_packages clang-19 libclang-rt-19-dev make libbenchmark-dev libtirpc-dev rpcsvc-proto
  cd "$(mktemp -d -p "${work:?}")" || return
  export PATH=$prefix/bin:$PATH PKG_CONFIG_PATH LD_LIBRARY_PATH
  PKG_CONFIG_PATH=$(find "$prefix" -type d -name pkgconfig)
  LD_LIBRARY_PATH=$(pkg-config --variable=libdir nfsxdr)

  # block LABEL [PAGE]: prints the page's blocks with that label, and fails if there is none.
  block() {
    bash "$docs/extract_cpp.sh" "$docs/${2:-testing.md}" "$1" |
      sed "s|/usr/share/|$prefix/share/|" | grep -v '^#line'
  }
  # step NAME: runs the commands of a block, keeps their output in NAME.out, and shows its end.
  step() {
    local status=0
    block "sh $1" >"$1.sh" || return
    bash -e "$1.sh" >"$1.out" 2>&1 || status=$?
    tail -n 40 "$1.out"
    return "$status"
  }

  for name in recode.c round_trip.c scenario_fuzzer.c; do block "c $name" >"$name"; done
  block "cpp decoder_fuzzer.cc" >decoder_fuzzer.cc

  step fuzz
  grep -q '^Done 2000 runs' fuzz.out
  if step fault; then return 1; fi
  grep -q 'must be padded with zeros' fault.out

  step time
  (($(grep -c 'x_floor=.*x_nfsxdr=' time.out) == 12))

  step round_trip
  step decoder
  grep -q '^Done 1000 runs' decoder.out
  sed -i 's/^typedef utf8str_cs component4;/typedef opaque component4<2>;/' nfs4.x
  if sed -n '/^rpcgen/,$p' round_trip.sh | bash -e >report.out 2>&1; then return 1; fi
  block "text report" >report.expected
  head -n "$(wc -l <report.expected)" report.out | diff - report.expected

  step scenario
  grep -q '^Done 2000 runs' scenario.out

  block console command.md >vectors.expected
  sed -n 's/^\$ //p' vectors.expected | bash -e | diff - <(grep -v '^\$ ' vectors.expected)
  rm -r seeds
  block "sh seeds" command.md | bash -e
  (($(find seeds -type f | wc -l) > 200))

  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(user C)
find_package(nfsxdr REQUIRED COMPONENTS testing-c)
add_executable(judge "$docs/../tests/consumers/judge.c")
target_link_libraries(judge nfsxdr::testing-c)
END
  cmake -B build -G Ninja -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build build
  build/judge

  # The shared library exports the functions of its headers, and nothing else.
  expect_only_libc "$LD_LIBRARY_PATH/libnfsxdr-testing-c.so.0"
  diff <(nm --dynamic --defined-only --just-symbols "$LD_LIBRARY_PATH/libnfsxdr-testing-c.so.0" | sort) \
    <(grep -ohP '^[a-z].* \Knfsxdr_\w+(?=\()' "$prefix"/include/nfsxdr/c/{oracle,testing}.h |
      grep -vx nfsxdr_recoder | sort)
}
