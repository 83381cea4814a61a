# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //examples:nbdkit-nfsxdr-plugin.so //tests/interop:file_client
# Every call of the client, and qemu-img through the nbdkit plug-in, against Linux's nfsd on XFS.
source tests/interop/disk_checks.sh

PATH=$PATH:/usr/sbin:/sbin mkfs.xfs -qf "$GUEST_DISK"
in_guest <<'GUEST'
mount -t xfs /dev/vda /export
serve /export
GUEST
"$BIN/tests/interop/file_client" "nfs://127.0.0.1:$GUEST_PORT/"

restart() { in_guest <<<'stop-serving; serve /export'; }
check_disk "nfs://127.0.0.1:$GUEST_PORT" restart
