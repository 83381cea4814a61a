# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/support:make_shapes
# targets: //tests/interop:late_call //tests/interop:shared_writes
# Our client against Linux's nfsd, which answers READ_PLUS with one data segment.
source tests/interop/client_checks.sh

make_client_files "$WORK/files"
PATH=$PATH:/usr/sbin:/sbin mkfs.ext4 -q -b 4096 -d "$WORK/files" "$GUEST_DISK"
in_guest <<'GUEST'
mount -t ext4 /dev/vda /export
serve /export
GUEST

url=nfs://127.0.0.1:$GUEST_PORT
check_client "$url" "$WORK/files" READ_PLUS
check_sparse_transfer "$url" "$WORK/files" "SEEK and READ"
check_sharing "$GUEST_PORT"
in_export() { in_guest <<<"(cd /export; $(cat))"; }
check_replacing "$url" in_export

# So too for an ACL: read for user 77, and nothing for the group.
copy_to_guest setfattr getfattr
acl=0x0200000001000600ffffffff020004004d00000004000000ffffffff10000400ffffffff20000000ffffffff
in_export <<<"setfattr -n system.posix_acl_access -v $acl owned"
client put "$WORK/new" "$url/owned" >/dev/null
in_export <<<"getfattr -e hex -n system.posix_acl_access owned | check grep -q $acl"

restart() { in_guest <<<'stop-serving; serve /export'; }
((SHORT)) || check_restart "$url" "$WORK/files" 16K restart
in_guest <<'GUEST'
diff -r /export/shapes /export/uploads
# The client left no session or open file behind.
check [ -z "$(ls /proc/fs/nfsd/clients)" ]
GUEST
