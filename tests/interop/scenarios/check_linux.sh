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
