# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/client:flex_metadata
# Our client reads and writes through a flexible files layout whose data server is Linux's. The
# metadata server refuses all I/O, so no byte can come from anywhere else.
source tests/interop/nfs3_server.sh

# Each data file holds every other unit of 64 KiB, at its offset in the file.
make_stripes() {
  local unit
  rm -f "$WORK"/stripe?
  for ((unit = 0; unit * 65536 < $(stat -c %s "$1"); unit++)); do
    dd if="$1" of="$WORK/stripe$((unit % 2))" bs=64K skip=$unit seek=$unit count=1 status=none
  done
}

# The data files end before the file does.
head -c 400003 /dev/urandom >"$WORK/first"
make_stripes "$WORK/first"
truncate -s 600000 "$WORK/first"
start_nfs3
in_guest <<'GUEST'
for mirror in a b; do for stripe in 0 1; do cp $WORK/stripe$stripe /export/$mirror$stripe; done; done
chown 1001:1002 /export/[ab]?
chmod 600 /export/[ab]?
GUEST

# Linux gives a file the same handle in both versions.
linux=127.0.0.1:$GUEST_PORT
nfs3=3,$linux,nfs://$linux/a0,nfs://$linux/a1
# The other mirror is on NFSv4.2, if there is time to wait for the end of Linux's grace period.
other=$((SHORT ? 3 : 4)),$linux,nfs://$linux/b0,nfs://$linux/b1
((SHORT)) || "$BIN/nfsxdr/cli/nfsxdr" get --discard "nfs://$linux/b0"
dead=3,127.0.0.1:$(free_port),x,y

# expect_to_read FILE MIRROR...
expect_to_read() {
  start_listener "$BIN/tests/client/flex_metadata" "$(stat -c %s "$1")" "${@:2}"
  "$BIN/nfsxdr/cli/nfsxdr" get "nfs://127.0.0.1:$SERVER_PORT/file" "$WORK/copy"
  cmp "$1" "$WORK/copy"
}
expect_to_read "$WORK/first" "$nfs3"
expect_to_read "$WORK/first" "$other"
expect_to_read "$WORK/first" "$dead" "$nfs3"
grep -q '^failure of ' "$SERVER_LOG" || fail "the dead mirror was not reported"

head -c 1300001 /dev/urandom >"$WORK/second"
expect_to_read "$WORK/first" "$nfs3" "$other"
"$BIN/nfsxdr/cli/nfsxdr" put --in-place "$WORK/second" "nfs://127.0.0.1:$SERVER_PORT/file"
"$BIN/nfsxdr/cli/nfsxdr" get "nfs://127.0.0.1:$SERVER_PORT/file" "$WORK/copy"
cmp "$WORK/second" "$WORK/copy"
make_stripes "$WORK/second"
in_guest <<'GUEST'
for mirror in a b; do for stripe in 0 1; do cmp $WORK/stripe$stripe /export/$mirror$stripe; done; done
GUEST
stop_nfs3
