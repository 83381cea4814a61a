# shellcheck shell=bash
# targets: //tests/rdma:rdma_test
# Records Linux's client and server on soft RoCE. Our framing must give the same bytes on each side.
# With KEEP_RDMA_CAPTURE=FILE it keeps the recording, which is how tests/captures/rdma.pcap is made.
source tests/interop/nfs3_server.sh

head -c 9001 /dev/urandom >"$WORK/source"
start_nfs3
copy_to_guest ip rdma tcpdump setfattr
in_guest <<'GUEST'
# Soft RoCE would hand packets to itself unseen, so lead them over a cable between two devices.
/sbin/ip link add near mtu 9000 type veth peer name far mtu 9000
/sbin/ip rule add pref 100 lookup local
/sbin/ip rule del pref 0
plug() {
  /sbin/ip addr add "$2/24" dev "$1"
  /sbin/ip link set "$1" up
  echo 1 >"/proc/sys/net/ipv4/conf/$1/accept_local"
  /sbin/ip route add "$3" dev "$1" src "$2" table "$4"
  /sbin/ip rule add pref "$4" to "$3" iif lo lookup "$4"
  rdma link add "rxe_$1" type rxe netdev "$1"
}
plug near 10.1.0.1 10.1.0.2 10
plug far 10.1.0.2 10.1.0.1 11
echo 'rdma 20049' >/proc/fs/nfsd/portlist

tcpdump -Z root -U --immediate-mode -s 9100 -B 16384 -i near -w /tmp/rdma.pcap udp port 4791 2>/tmp/tcpdump.log &
tcpdump_pid=$!
until grep -q listening /tmp/tcpdump.log; do kill -0 $tcpdump_pid && sleep 0.1; done
exercise() {
  mount -t nfs -o "addr=10.1.0.2,proto=rdma,port=20049,soft,$3" "10.1.0.2:$2" /mnt
  cp $WORK/source "/mnt/file$1"
  ln -s "$(seq -s / 900)" "/mnt/link$1"
  [ "$1" = 3 ] || setfattr -n user.long -v "$(seq -s , 990)" "/mnt/file$1"
  echo 3 >/proc/sys/vm/drop_caches
  cmp $WORK/source "/mnt/file$1"
  ls -l /mnt >/dev/null
  umount /mnt
}
exercise 3 /export vers=3,nolock,noacl,mountproto=tcp,mountport=20048
exercise 4 / vers=4.2
sleep 1
kill $tcpdump_pid
wait $tcpdump_pid
cp /tmp/rdma.pcap $WORK
GUEST
stop_nfs3
in_guest <<'GUEST'
rdma link del rxe_near
rdma link del rxe_far
/sbin/ip link del near
GUEST

cp "$WORK/rdma.pcap" "${KEEP_RDMA_CAPTURE:-/dev/null}"
RDMA_CAPTURE=$WORK/rdma.pcap "$BIN/tests/rdma/rdma_test" --gtest_brief=1 --gtest_filter='LinuxRdma.*'
