# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/server:file_exerciser //tests/support:make_shapes
# Linux mounts our server: it reads every shape, changes files and names, and outlasts a restart.

size=$(((SHORT ? 2 : 32) << 20))
rounds=$((SHORT ? 300 : 5000))
mkdir -p "$WORK"/{shapes/many,writable}
"$BIN/tests/support/make_shapes" "$WORK/shapes" "$size"
(cd "$WORK/shapes" && md5sum data hole mixed-* >"$WORK/sums" && seq -f many/%g 600 | xargs touch)

start_server "$WORK/shapes"
shapes_port=$SERVER_PORT
start_server "$WORK/writable" --writable

copy_to_guest "$BIN/tests/server/file_exerciser"
in_guest shapes_port="$shapes_port" writable_port="$SERVER_PORT" size=$size rounds=$rounds <<'GUEST'
mount-host $shapes_port /mnt
(cd /mnt && md5sum -c $WORK/sums)
echo "READ_PLUS: $(counter READ_PLUS 2) calls and $(counter READ_PLUS 6) bytes for $((10 * size))"
check [ "$(counter READ_PLUS 2)" -ge 10 ]
check [ "$(counter READ 2)" -eq 0 ]
check [ "$(counter READ_PLUS 6)" -lt $((51 * size / 10)) ]
check [ "$(ls /mnt/many | sort -n | md5sum)" = "$(seq 600 | md5sum)" ]
check refused touch /mnt/new
umount /mnt

mount-host $shapes_port /mnt vers=4.1
(cd /mnt && grep -E 'data|4d' $WORK/sums | md5sum -c)
check [ "$(counter READ 2)" -ge 2 ]
umount /mnt

mount-host $writable_port /mnt
cd /mnt
for seed in 1 2; do file_exerciser mix$seed $WORK/model$seed $seed $rounds; done
for operation in WRITE COMMIT READ_PLUS SEEK ALLOCATE DEALLOCATE SETATTR; do
  check [ "$(counter $operation 2)" -gt 0 ]
done
mkdir -p a/b gone
echo before >a/b/file
ln -s a/b/file link
chmod 640 a/b/file
touch -d '2001-02-03 04:05:06' a/b/file
check [ "$(stat -c '%a %Y' a/b/file)" = '640 981173106' ]
check [ "$(cat link)" = before ]
check refused rmdir a
rmdir gone
df /mnt >/dev/null

exec 3>>a/b/file
mv a moved
GUEST

stop "$SERVER_PID"
start_server "$WORK/writable" --writable --port="$SERVER_PORT"
in_guest <<'GUEST'
echo after >&3
exec 3>&-
rm link
GUEST

for seed in 1 2; do cmp "$WORK/writable/mix$seed" "$WORK/model$seed"; done
[[ $(cd "$WORK/writable" && echo *) == 'mix1 mix2 moved' ]] || fail "the directory holds other names"
[[ $(<"$WORK/writable/moved/b/file") == $'before\nafter' ]] || fail "a write across the restart was lost"
