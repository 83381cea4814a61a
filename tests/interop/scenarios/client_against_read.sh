# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/support:make_shapes
# `get` against `get --op=read`, from servers that send no holes, on each shape of scripts/table.
# A benchmark: it prints the ratios of their times, and fails only on bytes and calls.
source tests/interop/client_checks.sh

# make_files DIR MEBIBYTES
make_files() {
  mkdir "$1"
  "$BIN/tests/support/make_shapes" "$1" $(($2 << 20))
  truncate -s "$2M" "$1/ext4"
  PATH=$PATH:/usr/sbin:/sbin mkfs.ext4 -qF -b 4096 -d /usr/include/linux "$1/ext4"
}

# compare URL DIR ROUNDS: the two take turns to go first. A time is the median of the rounds' ratios.
compare() {
  local name round op order
  local -A seconds bytes calls
  echo "| File | Time | Bytes | Calls |"
  for name in $(cd "$2" && echo *); do
    client get --discard --op=read "$1/$name" >/dev/null
    for ((round = 0; round < $3; round++)); do
      order=(auto read)
      ((round % 2)) || order=(read auto)
      for op in "${order[@]}"; do
        client get --json --discard --op="$op" "$1/$name" >"$WORK/report"
        seconds[$op]=$(member seconds) bytes[$op]=$(member wire_bytes) calls[$op]=$(member calls)
      done
      awk "BEGIN { printf \"%.3f\n\", ${seconds[auto]} / ${seconds[read]} }"
    done >"$WORK/ratios"
    echo "| $name | $(sort -g "$WORK/ratios" | sed -n "$((($3 + 1) / 2))p") |" \
      "${bytes[auto]} / ${bytes[read]} | ${calls[auto]} / ${calls[read]} |"
    ((bytes[auto] * 100 <= bytes[read] * 101)) || fail "$name moves more than with READ"
    ((calls[auto] <= calls[read] * 11 / 10 + 8)) || fail "$name takes too many calls"
  done
}

make_files "$WORK/large" 256
start_ganesha "$WORK/large"
echo "NFS-Ganesha, 256 MiB:"
compare "nfs://127.0.0.1:$GANESHA_PORT" "$WORK/large" 15

make_files "$WORK/small" 32
PATH=$PATH:/usr/sbin:/sbin mkfs.ext4 -q -b 4096 -d "$WORK/small" "$GUEST_DISK"
in_guest <<<'mount -t ext4 /dev/vda /export; serve /export'
echo "Linux in QEMU, 32 MiB:"
compare "nfs://127.0.0.1:$GUEST_PORT" "$WORK/small" 7
