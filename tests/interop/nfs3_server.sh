# shellcheck shell=bash
# For the scenarios that need Linux's server with NFSv3.

# Serves an empty /export in the guest. The server of NFSv3 does not start without rpcbind.
start_nfs3() {
  PATH=$PATH:/usr/sbin:/sbin
  mkfs.ext4 -q -F -b 4096 "$GUEST_DISK"
  copy_to_guest rpcbind
  in_guest <<'GUEST'
grep -q ^_rpc: /etc/passwd || echo '_rpc:x:100:100::/:/bin/false' >>/etc/passwd
rpcbind -f &
rpcbind_pid=$!
until [ -e /run/rpcbind.sock ]; do kill -0 $rpcbind_pid && sleep 0.1; done
mount -t ext4 /dev/vda /export
serve-nfs3 /export
GUEST
}

stop_nfs3() {
  in_guest <<'GUEST'
clean_up
kill $rpcbind_pid
wait $rpcbind_pid || true
rm -f /run/rpcbind.*
GUEST
}
