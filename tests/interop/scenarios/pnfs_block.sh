# shellcheck shell=bash
# targets: //examples:block_client
# Linux's nfsd exports XFS with block layouts. Our client reads and writes the disk image itself.

share=$WORK/share
image=$WORK/xfs.img
port=$(free_port)
mkdir -p "$share/before" "$share/after"

# Junk in every free block shows if a plan reads or leaves bytes that were never written.
mkfs=$(PATH=$PATH:/usr/sbin:/sbin command -v mkfs.xfs) || skip "mkfs.xfs is not installed"
head -c 300M /dev/zero | tr '\0' '\252' >"$image"
"$mkfs" -q -K "$image"

head -c 3000001 /dev/urandom >"$share/before/dense"
head -c 5000 /dev/urandom >"$share/before/short"
cat >"$share/guest.sh" <<'GUEST'
set -e
mkdir -p /export
mount -t xfs /dev/vda /export
cd /export
cp /share/before/* .
# Data, a hole, allocated but unwritten blocks, and data again.
head -c 10000 dense >sparse
fallocate -o 65536 -l 65536 sparse
dd if=short of=sparse bs=4096 seek=64 conv=notrunc 2>/dev/null
cp sparse /share/before/
sync
serve /export pnfs
touch /share/ready
until [ -e /share/written ]; do sleep 0.2; done
for name in dense short sparse; do cmp "$name" "/share/after/$name"; done
# Growing the file shows what follows its old end in the last block.
truncate -s 16384 short
cp short /share/grown
GUEST
start_guest "$share" --disk "$image" --forward "$port"
await_guest "$share/ready"

# block_client ARGUMENT...: prints the bytes that were read from the disk.
block_client() {
  "$BIN/examples/block_client" --disk="$image" "$@" | sed -n 's/^disk bytes read: //p'
}
url=nfs://127.0.0.1:$port

for name in dense short sparse; do
  block_client get "$url/$name" "$share/after/$name" >/dev/null
  cmp "$share/before/$name" "$share/after/$name" || fail "$name reads differently through its layout"
done

# put NAME OFFSET LENGTH BYTES_READ: writes random bytes through a layout, and to the local copy.
put() {
  local read
  head -c "$3" /dev/urandom >"$WORK/piece"
  read=$(block_client put --offset="$2" "$WORK/piece" "$url/$1")
  ((read == $4)) || fail "writing $3 bytes at $2 of $1 read $read bytes, not $4"
  dd if="$WORK/piece" of="$share/after/$1" bs=64K seek="$2" oflag=seek_bytes conv=notrunc status=none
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
cmp "$WORK/again" "$share/after/dense" || fail "dense reads back differently"

touch "$share/written"
finish_guest
truncate -s 16384 "$share/after/short"
cmp "$share/grown" "$share/after/short" || fail "junk follows the old end of the file"
