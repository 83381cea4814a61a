# shellcheck shell=bash
# What qemu-img must be able to do through the nbdkit plug-in, with any server.
source tests/interop/client_checks.sh

for program in nbdkit qemu-img qemu-io; do
  command -v "$program" >/dev/null || skip "$program is not installed"
done

# Prints where the data of a disk or a local file lies.
data_of() {
  qemu-img map -f raw --output=json "$1" | grep '"data": true' | grep -o '"start": [0-9]*, "length": [0-9]*'
}

obey() {
  exec qemu-io -f raw -t writeback "$1" <"$WORK/commands" >"$WORK/done"
}

# starts_as URL FILE
starts_as() {
  cmp -s -n 4096 <(client get "$1" - 2>/dev/null) "$2"
}

# check_disk URL COMMAND...: URL is a directory. COMMAND kills the server, and starts it again.
check_disk() {
  local url=$1/disk.img image=$WORK/image disk="nbd+unix:///?socket=$WORK/disk.sock" nbdkit writer
  local size=$((SHORT ? 8 : 64))M
  truncate -s "$size" "$image"
  for place in 0 3 5; do dd if=/dev/urandom of="$image" bs=1M seek=$place count=1 conv=notrunc status=none; done
  head -c "$size" /dev/urandom | client put - "$url" >/dev/null
  in_background nbdkit -f -U "$WORK/disk.sock" -P "$WORK/disk.pid" \
    "$BIN/examples/nbdkit-nfsxdr-plugin.so" "$url?nconnect=2"
  nbdkit=$!
  await "$nbdkit" 30 test -s "$WORK/disk.pid" || fail "nbdkit did not start"

  qemu-img convert -n -W -m 16 -f raw -O raw "$image" "$disk"
  qemu-img compare -q -f raw -F raw "$image" "$disk"
  diff <(data_of "$image") <(data_of "$disk")

  qemu-img convert -n -S 0 -f raw -O raw "$image" "$disk"
  qemu-img compare -q -f raw -F raw "$image" "$disk"
  client ls "$url" | awk '{ exit $3 < $2 }' || fail "convert -S 0 left holes: $(client ls "$url")"

  # The server dies with unflushed writes. A disk that loses them is stood in for by another client,
  # which puts other bytes in their place before ours has noticed.
  mkfifo "$WORK/commands"
  in_background obey "$disk"
  writer=$!
  exec 7>"$WORK/commands"
  echo 'write -P 0x61 1M 2M' >&7
  await "$writer" 30 grep -qs wrote "$WORK/done" || fail "qemu-io did not write"
  "${@:2}" 7>&-
  client put --in-place "$image" "$url" >/dev/null
  echo 'read -P 0x61 1M 2M' >&7
  exec 7>&-
  wait "$writer" || fail "$(<"$WORK/done")"
  stop "$writer"
  qemu-io -f raw -c 'write -q -P 0x61 1M 2M' "$image"
  qemu-img compare -q -f raw -F raw "$image" "$disk"

  # So too in the midst of a conversion, which is slowed to last a second or two.
  head -c "$size" /dev/urandom >"$image"
  in_background qemu-img convert -n -r "$((${size%M} / 2))M" -f raw -O raw "$image" "$disk"
  writer=$!
  await "$writer" 30 starts_as "$url" "$image" || fail "the conversion ended too soon"
  "${@:2}"
  wait "$writer" || fail "convert did not outlast the restart"
  stop "$writer"
  stop "$nbdkit"
  client get "$url" - 2>/dev/null | cmp - "$image"
}
