# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/support:make_shapes
# Linux reads and writes through files layouts that stripe over three instances of our server, and
# gives one back when it is recalled.

size=$(((SHORT ? 3 : 48) << 20))
mkdir "$WORK/export"
"$BIN/tests/support/make_shapes" "$WORK/export" "$size" data mixed-4d
(cd "$WORK/export" && md5sum data mixed-4d >"$WORK/sums")

addresses=() pids=() logs=()
for _ in 1 2 3; do
  start_server "$WORK/export" --data-server --writable
  addresses+=("10.0.2.2:$SERVER_PORT") pids+=("$SERVER_PID") logs+=("$SERVER_LOG")
done
start_server "$WORK/export" --writable --stripe-unit=256K --stripe-over="$(IFS=, && echo "${addresses[*]}")"

in_guest port="$SERVER_PORT" size=$size <<'GUEST'
mount-host $port /mnt
grep -o pnfs=LAYOUT_NFSV4_1_FILES /proc/self/mountstats
cd /mnt
md5sum -c $WORK/sums
cp data copy
check [ "$(stat -c %s copy)" = $size ]
check [ "$(counter LAYOUTCOMMIT 2)" -ge 1 ]

# To the server, each minor version is a client of its own.
exec 3>recalled
head -c 5000 data >&3
sync recalled
mount-host $port /second vers=4.1,nosharecache,noac
check [ "$(stat -c %s /second/recalled)" = 5000 ]
truncate -s 2 /second/recalled
umount /second
gets=$(counter LAYOUTGET 2)
echo end >&3
exec 3>&-
check [ "$(counter LAYOUTGET 2)" -eq $((gets + 1)) ]
GUEST
in_guest <<<clean_up
for pid in "${pids[@]}" "$SERVER_PID"; do stop "$pid"; done

counter() { grep -oP " $2=\K\d+" "$1"; }
for log in "${logs[@]}"; do
  for share in read_bytes=$((2 * size / 3)) written_bytes=$((size / 3)); do
    bytes=$(counter "$log" "${share%=*}")
    echo "a data server has $bytes of its share, $share"
    ((bytes >= ${share#*=} && bytes < ${share#*=} * 102 / 100)) || fail "that is not its share"
  done
done
(($(counter "$SERVER_LOG" read_bytes) + $(counter "$SERVER_LOG" written_bytes) == 0)) ||
  fail "data went through the metadata server"
(($(counter "$SERVER_LOG" recalls) >= 1 && $(counter "$SERVER_LOG" revocations) == 0)) ||
  fail "no layout was given back on recall"
cmp "$WORK"/export/{data,copy}
[[ $(stat -c %s "$WORK/export/recalled") == 5004 && $(tail -c 4 "$WORK/export/recalled") == end ]] ||
  fail "a write after the recall was lost"
