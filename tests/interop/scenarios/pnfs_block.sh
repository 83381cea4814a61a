# shellcheck shell=bash
# targets: //examples:block_client
# Linux's nfsd exports XFS with block layouts. Our client reads and writes the disk image itself.

mkdir -p "$WORK/before" "$WORK/after"

# Junk in every free block shows if a plan reads or leaves bytes that were never written.
mkfs=$(PATH=$PATH:/usr/sbin:/sbin command -v mkfs.xfs) || skip "mkfs.xfs is not installed"
head -c 300M /dev/zero | tr '\0' '\252' | dd of="$GUEST_DISK" bs=1M conv=notrunc status=none
"$mkfs" -q -K -d size=300m "$GUEST_DISK"

head -c 3000001 /dev/urandom >"$WORK/before/dense"
head -c 5000 /dev/urandom >"$WORK/before/short"
in_guest <<'GUEST'
mount -t xfs /dev/vda /export
cd /export
cp $WORK/before/* .
# Data, a hole, allocated but unwritten blocks, and data again.
head -c 10000 dense >sparse
fallocate -o 65536 -l 65536 sparse
dd if=short of=sparse bs=4096 seek=64 conv=notrunc 2>/dev/null
cp sparse $WORK/before/
sync
serve /export pnfs
GUEST

# block_client ARGUMENT...: prints the bytes that were read from the disk.
block_client() {
  "$BIN/examples/block_client" --disk="$GUEST_DISK" "$@" | sed -n 's/^disk bytes read: //p'
}
url=nfs://127.0.0.1:$GUEST_PORT

for name in dense short sparse; do
  block_client get "$url/$name" "$WORK/after/$name" >/dev/null
  cmp "$WORK/before/$name" "$WORK/after/$name" || fail "$name reads differently through its layout"
done

# put NAME OFFSET LENGTH BYTES_READ: writes random bytes through a layout, and to the local copy.
put() {
  local read
  head -c "$3" /dev/urandom >"$WORK/piece"
  read=$(block_client put --offset="$2" "$WORK/piece" "$url/$1")
  ((read == $4)) || fail "writing $3 bytes at $2 of $1 read $read bytes, not $4"
  dd if="$WORK/piece" of="$WORK/after/$1" bs=64K seek="$2" oflag=seek_bytes conv=notrunc status=none
}
put dense 8192 1048576 0   # whole blocks
put dense 100 50 4046      # two edges in one block
put dense 2000000 9000 3288 # edges in two blocks
put dense 2999000 2000000 728 # across the end of the file
put sparse 20000 100 0     # into a hole
put sparse 70000 10000 0   # into unwritten blocks
put sparse 20200 100 3996  # beside what has been committed
put sparse 100000 200000 0 # over unwritten blocks, a hole, data and the end
put short 9000 10 0        # past the end of the file
block_client get "$url/dense" "$WORK/again" >/dev/null
cmp "$WORK/again" "$WORK/after/dense" || fail "dense reads back differently"

in_guest <<'GUEST'
for name in dense short sparse; do cmp "$name" "$WORK/after/$name"; done
# Growing the file shows what follows its old end in the last block.
truncate -s 16384 short
cp short $WORK/grown
GUEST
truncate -s 16384 "$WORK/after/short"
cmp "$WORK/grown" "$WORK/after/short" || fail "junk follows the old end of the file"
