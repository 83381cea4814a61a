# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr
# What `nfsxdr check` says of Linux's nfsd. docs/command.md explains each complaint.
source tests/interop/check_lib.sh

make_check_files "$WORK/files"
PATH=$PATH:/usr/sbin:/sbin mkfs.ext4 -q -b 4096 -d "$WORK/files" "$GUEST_DISK"
in_guest <<'GUEST'
mount -t ext4 /dev/vda /export
serve /export
GUEST

url=nfs://127.0.0.1:$GUEST_PORT
expect_broken "reply-limit maxcount seek-no-data" --file="$WORK/files/ends_in_hole" \
  "$url/ends_in_hole"
((SHORT)) || expect_broken "reply-limit maxcount" "$url/sparse"
((SHORT)) || expect_broken "" --ignore=maxcount "$url/empty"

expect_broken "" --write --seed=1 "--steps=$((SHORT ? 100 : 1500))" --ignore=seek-no-data "$url/"
in_guest <<'GUEST'
check [ "$(ls /export | xargs)" = 'empty ends_in_hole lost+found sparse' ]
GUEST

# Linux's client and a local program write to the same files, and only the client is captured.
((SHORT)) || {
  PATH=$PATH:/usr/sbin copy_to_guest tcpdump
  in_guest <<'GUEST'
grep -qs ^root: /etc/passwd || echo 'root:x:0:0::/:/bin/sh' >>/etc/passwd
tcpdump -Z root -U --immediate-mode -B 32768 -i lo -w /tmp/shared.pcap port 2049 2>/tmp/tcpdump.log &
tcpdump_pid=$!
until grep -q listening /tmp/tcpdump.log; do kill -0 $tcpdump_pid && sleep 0.1; done
scribble() {
  for i in $(seq 40); do
    echo "$1 $i" >>"$1/log"
    echo "$1 $i" | dd of="$1/page" conv=notrunc 2>/dev/null
    dd if="$1/page" iflag=direct of=/dev/null 2>/dev/null
    [ $((i % 7)) != 0 ] || : >"$1/log"
  done
}
for version in 4.0 4.2; do
  mount -t nfs4 -o vers=$version 127.0.0.1:/ /mnt
  scribble /export &
  local_pid=$!
  scribble /mnt
  wait $local_pid
  umount /mnt
done
kill $tcpdump_pid
wait $tcpdump_pid
cp /tmp/shared.pcap $WORK
GUEST
  "$BIN/nfsxdr/cli/nfsxdr" check "$WORK/shared.pcap" >"$WORK/report" || (($? == 2)) ||
    fail "a local writer gets the server accused: $(<"$WORK/report")"
  grep -q '^read-back  *[1-9]' "$WORK/report" || fail "no read was judged: $(<"$WORK/report")"
}
