# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/support:make_shapes
# Linux reads through files layouts that stripe over three instances of our server.

size=$(((SHORT ? 3 : 48) << 20))
mkdir "$WORK/export"
"$BIN/tests/support/make_shapes" "$WORK/export" "$size" data mixed-4d
(cd "$WORK/export" && md5sum data mixed-4d >"$WORK/sums")

addresses=() pids=() logs=()
for _ in 1 2 3; do
  start_server "$WORK/export" --data-server
  addresses+=("10.0.2.2:$SERVER_PORT") pids+=("$SERVER_PID") logs+=("$SERVER_LOG")
done
start_server "$WORK/export" --writable --stripe-unit=256K --stripe-over="$(IFS=, && echo "${addresses[*]}")"

in_guest port="$SERVER_PORT" <<'GUEST'
mount-host $port /mnt
grep -o pnfs=LAYOUT_NFSV4_1_FILES /proc/self/mountstats
(cd /mnt && md5sum -c $WORK/sums && echo written >new)
umount /mnt
GUEST
for pid in "${pids[@]}" "$SERVER_PID"; do stop "$pid"; done

counter() { grep -oP " $2=\K\d+" "$1"; }
share=$((2 * size / 3))
for log in "${logs[@]}"; do
  bytes=$(counter "$log" read_bytes)
  echo "a data server sent $bytes bytes; its share is $share"
  ((bytes >= share && bytes < share * 101 / 100)) || fail "that is not its share"
done
(($(counter "$SERVER_LOG" layouts) >= 2)) || fail "a file got no layout"
(($(counter "$SERVER_LOG" read_bytes) == 0)) || fail "the metadata server was read from"
[[ $(<"$WORK/export/new") == written ]] || fail "a write through the metadata server was lost"
