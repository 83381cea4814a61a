# shellcheck shell=bash
# targets: //tests/interop:flex_nfs3
# A flexible files plan writes and reads a file through NFSv3, on Linux's nfsd.
source tests/interop/nfs3_server.sh

head -c 400003 /dev/urandom >"$WORK/source"
start_nfs3
copy_to_guest "$BIN/tests/interop/flex_nfs3"
in_guest <<'GUEST'
flex_nfs3 /export $WORK/source $WORK/copy
cp /export/data? $WORK
GUEST
stop_nfs3

cmp "$WORK/source" "$WORK/copy"
# Each data file holds every other unit of 64 KiB, at its offset in the file.
for stripe in 0 1; do
  for ((unit = stripe; unit < 7; unit += 2)); do
    dd if="$WORK/source" of="$WORK/stripe$stripe" bs=64K skip=$unit seek=$unit count=1 status=none
  done
  cmp "$WORK/stripe$stripe" "$WORK/data$stripe"
  cmp "$WORK/stripe$stripe" "$WORK/data$((stripe + 2))"
done
