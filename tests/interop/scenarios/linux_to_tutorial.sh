# shellcheck shell=bash
# targets: //docs:tutorial_server
# Linux mounts the server of docs/tutorial.md, and reads its holes as holes.

in_background "$BIN/docs/tutorial_server" >"$WORK/log"
await $! 10 grep -q '^listening on ' "$WORK/log" || fail "the tutorial's server did not start"

# The image's first two runs and their holes, and its last.
for letter in A B F; do
  head -c 64K /dev/zero | tr '\0' "$letter" >"$WORK/$letter"
  truncate -s 8M "$WORK/$letter"
done

in_guest port="$(sed 's/.*://' "$WORK/log")" start="$(cat "$WORK"/[AB] | md5sum | cut -c -32)" \
  end="$(md5sum <"$WORK/F" | cut -c -32)" <<'GUEST'
sum() { dd if=/mnt/disk.img bs=1M "$@" 2>/dev/null | md5sum | cut -c -32; }

mount-host $port /mnt
check [ "$(ls /mnt)" = disk.img ]
check [ "$(stat -c '%s %a %u' /mnt/disk.img)" = '268435456 444 0' ]
check [ "$(sum count=16)" = $start ]
check [ "$(sum skip=248)" = $end ]
echo "READ_PLUS: $(counter READ_PLUS 2) calls and $(counter READ_PLUS 6) bytes for $((24 << 20))"
check [ "$(counter READ 2)" -eq 0 ]
check [ "$(counter READ_PLUS 6)" -lt $((1 << 20)) ]
check refused cat /mnt/other
check refused touch /mnt/new
check df /mnt
umount /mnt

mount-host $port /mnt vers=4.1
check [ "$(sum skip=248)" = $end ]
check [ "$(counter READ 2)" -gt 0 ]
umount /mnt
GUEST
