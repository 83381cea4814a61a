# shellcheck shell=bash
# Follows docs/tutorial.md in an empty folder, as its reader would.

free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# follow_tutorial DOCS PREFIX: the checkout's docs/, and an installed tree.
follow_tutorial() {
  local page=$1/tutorial.md name port
  local extract=(bash "$1/extract_cpp.sh" "$page")
  cd "$(mktemp -d -p "${work:?}")" || return
  export PKG_CONFIG_PATH
  PKG_CONFIG_PATH=$(find "$2" -type d -name pkgconfig)

  # An empty line stands between a program's blocks.
  for name in hello source server client; do
    "${extract[@]}" "cpp $name.cc" | sed '1d; s/^#line .*//' >"$name.cc"
    clang-format-19 --style="file:$1/../.clang-format" --dry-run --Werror "$name.cc"
  done
  (($(wc -l <server.cc) <= 60 && $(wc -l <client.cc) <= 25))
  "${extract[@]}" "sh build" | grep -v '^#' | xargs -d '\n' -n 1 -P "$(nproc)" bash -ec

  ./hello >hello.out
  ./source >source.out
  coproc SERVER { exec ./server; }
  # shellcheck disable=SC2064  # The id is gone from SERVER_PID if the server has ended.
  trap "kill $SERVER_PID" EXIT
  IFS=: read -r -t 30 _ port <&"${SERVER[0]}"
  ./client "nfs://127.0.0.1:$port/disk.img" >client.out
  for name in hello source client; do
    diff "$name.out" <("${extract[@]}" "text $name" | tail -n +2)
  done

  # The page's ports become that of the server above, and a free one.
  "${extract[@]}" "sh check" | sed "s/20490/$port/; s/20491/$(free_port)/" >check.sh
  PATH=$(dirname "$(find "$2" -type f -name nfsxdr)"):$PATH bash check.sh >check.out
  [[ $(grep -c '^Passed' check.out) == 2 ]] || { cat check.out && false; }
  rmdir files
}
