# shellcheck shell=bash
# What Linux must be able to do on any writable server of ours. A scenario defines `start PORT`,
# which starts its server with a state directory, and calls check_writable_server.

check_two_users() {
  in_guest <<'GUEST'
alice() { as-user 1001,50 "$@"; }
bob() { as-user 1002 "$@"; }
is() { check [ "$(stat -c "$1" "$2")" = "$3" ]; }
mkdir -m 1777 tmp
mkdir -m 2775 team
chgrp 50 team
check refused alice touch new

alice sh -c 'echo one >tmp/notes && chmod 640 tmp/notes'
is '%u %g %a' tmp/notes '1001 1001 640'
for attempt in 'cat tmp/notes' 'chmod 666 tmp/notes' 'chown 1002 tmp/notes' 'rm -f tmp/notes' \
  'mv tmp/notes tmp/mine' 'touch tmp/notes' 'touch team/new' 'mknod tmp/null c 1 3'; do
  check refused bob $attempt
done
check refused alice chown 1002 tmp/notes
alice chmod 666 tmp/notes
bob sh -c 'echo two >>tmp/notes && touch tmp/notes'
check [ "$(alice cat tmp/notes | xargs)" = 'one two' ]
check refused bob touch -d '2001-02-03 04:05:06' tmp/notes
alice touch -d '2001-02-03 04:05:06' tmp/notes
is %Y tmp/notes 981173106
alice chmod 6777 tmp/notes
is %a tmp/notes 6777
bob sh -c 'echo three >tmp/notes'
is '%a %s' tmp/notes '777 6'
alice sh -c 'umask 222 && echo kept >tmp/sealed'
check [ "$(bob cat tmp/sealed)" = kept ]

alice mkdir team/a team/a/b team/c
is '%g %a %h' team/a '50 2755 3'
check refused alice rmdir team/a
alice mv team/a/b team/c
is %h team/a 2
is %h team/c 3
alice ln tmp/sealed team/twin
is %h tmp/sealed 2
alice ln -s ../tmp/sealed team/link
check [ "$(cat team/link)" = kept ]
bob mkfifo tmp/pipe
is '%F %u' tmp/pipe 'fifo 1002'
mknod tmp/null c 1 3
is '%F %t %T' tmp/null 'character special file 1 3'
cp /bin/busybox tmp/true
chmod 711 tmp/true
bob tmp/true
(cd team/c && seq 150 | xargs touch)
check [ "$(ls team/c | wc -l)" = 151 ]

# The second mount is another client, for which Linux cannot keep the name.
exec 3<tmp/notes
rm /second/tmp/notes
check [ "$(cat <&3)" = three ]
exec 3<&-
rm -r team
GUEST
}

check_fio_and_copies() {
  in_guest size=$((SHORT ? 2 : 32))M <<'GUEST'
fio --minimal --size=$size --rw=randwrite --verify=crc32c --verify_state_save=0 --fallocate=none \
  --name=cached --bs=64k --end_fsync=1 --name=direct --bsrange=4k-128k --direct=1 >/dev/null
truncate -s 40M sparse
dd if=cached.0.0 of=sparse bs=1M seek=7 count=1 conv=notrunc 2>/dev/null
touch copy
copy_range sparse copy
check [ "$(counter COPY 2 | head -n 1)" -gt 0 ]
check [ "$(stat -c %s /second/copy)" = $((40 << 20)) ]
check cmp -n $((9 << 20)) sparse /second/copy
GUEST
}

check_crash() {
  in_guest <<'GUEST'
exec 3<>locked
flock 3
exec 4>written
head -c 200000 cached.0.0 >&4
GUEST
  kill -KILL "$SERVER_PID"
  stop "$SERVER_PID"
  start "$SERVER_PORT"
  in_guest <<'GUEST'
# Each client must call to learn of the restart, and grace ends when both have.
touch /second/tmp/woken &
echo end >&4
exec 4>&-
touch tmp/woken
wait $!
check [ "$(md5sum </second/written)" = "$( (head -c 200000 cached.0.0 && echo end) | md5sum)" ]
exec 5<>/second/locked
check refused flock -n 5
echo still mine >&3
exec 3>&-
flock -n 5
exec 5>&-
check [ "$(cat /second/locked)" = 'still mine' ]
GUEST
}

check_writable_server() {
  start 0
  copy_to_guest flock setpriv fio "$BIN/tests/interop/copy_range"
  in_guest port="$SERVER_PORT" <<'GUEST'
mount-host $port /mnt
# To the server, each minor version is a client of its own.
mount-host $port /second vers=4.1,nosharecache,noac,lookupcache=none
cd /mnt
chmod 755 .
GUEST
  check_two_users
  check_fio_and_copies
  check_crash
}
