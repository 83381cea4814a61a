# shellcheck shell=bash
# targets: //examples:client //tests/support:make_shapes
# Our client against Linux's nfsd, which answers READ_PLUS with one data segment.
source tests/interop/client_checks.sh

make_client_files "$WORK/files"
truncate -s 512M "$WORK/disk"
PATH=$PATH:/usr/sbin:/sbin mkfs.ext4 -q -b 4096 -d "$WORK/files" "$WORK/disk"

mkdir "$WORK/share"
cat >"$WORK/share/guest.sh" <<'GUEST'
mkdir -p /export
mount -t ext4 /dev/vda /export
serve /export
touch serving
until [ -e finished ]; do sleep 0.2; done
diff -r /export/shapes /export/uploads
# The client left no session or open file behind.
[ -z "$(ls /proc/fs/nfsd/clients)" ]
GUEST

port=$(free_port)
start_guest "$WORK/share" --disk "$WORK/disk" --forward "$port"
await_guest "$WORK/share/serving"
check_client "nfs://127.0.0.1:$port" "$WORK/files" READ_PLUS
touch "$WORK/share/finished"
finish_guest
