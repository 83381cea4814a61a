# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //examples:sparse_copy //tests/interop:dirty_fuse
# Our client against exports of Linux's nfsd that could mislead it: FUSE, whose SEEK misses dirty
# pages; a read-only one, which refuses COMMIT; and XFS, whose change attribute moves by itself.
source tests/interop/client_checks.sh

copy_to_guest "$BIN/tests/interop/dirty_fuse" "$BIN/examples/sparse_copy"
url=nfs://127.0.0.1:$GUEST_PORT
truncate -s 4M "$WORK/expected"
head -c 4096 /dev/zero | tr '\0' d | dd of="$WORK/expected" bs=1M seek=2 conv=notrunc status=none

# with_dirty_fuse SCRIPT: runs it in the guest, in the background, until $WORK/done exists.
with_dirty_fuse() {
  rm -f "$WORK"/{ready,done}
  printf '%s\n' "$1" >"$WORK/script"
  in_guest <<'GUEST'
dirty_fuse 'set -e; serve $FUSE
  # Without a share of the dirty memory, a new mount has its pages written back in five seconds.
  cache=/sys/class/bdi/0:$(stat -c %d $FUSE); echo 100 >$cache/max_ratio; echo 20 >$cache/min_ratio
  . $WORK/script; touch $WORK/ready
  until [ -e $WORK/done ]; do sleep 0.2; done; stop-serving' &
until [ -e $WORK/ready ]; do kill -0 $!; sleep 0.2; done
GUEST
}
end_dirty_fuse() {
  touch "$WORK/done"
  in_guest <<<'wait $!'
}

with_dirty_fuse redirty
client get --json "$url/file" "$WORK/copy" >"$WORK/report"
end_dirty_fuse
cmp "$WORK/expected" "$WORK/copy"
expect_member method "SEEK and READ"

# The same file through a mount, as the source of a copy.
# shellcheck disable=SC2016  # The guest expands it.
with_dirty_fuse 'mount -t nfs4 -o addr=127.0.0.1,vers=4.2 127.0.0.1:/ /mnt
redirty; sparse_copy /mnt/file /tmp/copy >/dev/null 2>$WORK/progress; umount /mnt; cmp /tmp/copy $WORK/expected'
end_dirty_fuse

PATH=$PATH:/usr/sbin:/sbin mkfs.xfs -q -f "$GUEST_DISK"
in_guest <<'GUEST'
mount -t xfs /dev/vda /export
dd if=$WORK/expected of=/export/sparse bs=4096 skip=512 seek=512 count=1 2>/dev/null
truncate -s 4M /export/sparse
cp /bin/busybox /export/fresh
cp /bin/busybox $WORK/fresh
serve /export
GUEST
client get "$url/fresh" "$WORK/copy" >/dev/null
cmp "$WORK/fresh" "$WORK/copy"

# An administrator revokes the open in the middle of a read.
stop_midway get --json --rsize=4K "$url/fresh" "$WORK/copy" >"$WORK/report"
get=$!
in_guest <<<'echo /export >/proc/fs/nfsd/unlock_filesystem'
kill -CONT "$get"
wait "$get" || fail "get did not outlast the revocation"
stop "$get"
cmp "$WORK/fresh" "$WORK/copy"
expect_member sessions 1

in_guest <<'GUEST'
check [ -z "$(ls /proc/fs/nfsd/clients)" ]
stop-serving
serve /export ro
GUEST
client get "$url/sparse" "$WORK/copy" >"$WORK/report"
cmp "$WORK/expected" "$WORK/copy"
grep -q 'refuses COMMIT.*--seeks=trust' "$WORK/report" || fail "$(<"$WORK/report")"
client get --json --seeks=trust "$url/sparse" "$WORK/copy" >"$WORK/report"
cmp "$WORK/expected" "$WORK/copy"
(($(member wire_bytes) < 2 << 20)) || fail "holes crossed the wire"
