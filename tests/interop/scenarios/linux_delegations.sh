# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr
# Linux caches under our read delegations, and sees each change: another client's, a local
# program's, and one made while the server is stopped. It is also told of a lock that comes free.

mkdir "$WORK/export"
for name in remote local renamed stopped locked; do echo old >"$WORK/export/$name"; done
start() { start_server "$WORK/export" --writable --state-dir="$WORK/state" --port="$1"; }
start 0
copy_to_guest flock

in_guest port="$SERVER_PORT" <<'GUEST'
mount-host $port /mnt
cd /mnt
calls() { awk '$1 ~ /^(OPEN|OPEN_NOATTR|READ|READ_PLUS|GETATTR):$/ { sum += $2 } END { print sum }' /proc/self/mountstats; }
cat remote local renamed stopped >/dev/null
before=$(calls)
for _ in $(seq 100); do read -r text <remote; done
echo "100 opens took $(($(calls) - before)) calls"
check [ "$text $(calls)" = "old $before" ]

# To the server, each minor version is a client of its own.
exec 3<remote
mount-host $port /second vers=4.1,nosharecache
echo new >/second/remote
check [ "$(cat remote)" = new ]
exec 3<&-

# Without a notice, Linux would try again after 30 s.
exec 3<>/second/locked 4<>locked
flock 3
flock 4 &
sleep 2
freed=$(date +%s)
flock -u 3
check wait $!
check [ $(($(date +%s) - freed)) -lt 15 ]
exec 3>&- 4>&-
umount /second
check [ "$(counter DELEGRETURN 2)" -eq 1 ]
GUEST

timeout 10 sh -c "echo new >'$WORK/export/local'" || fail "a local writer was held back for 10 s"
in_guest <<<'check grep -qx new local'
echo new >"$WORK/export/next"
mv "$WORK"/export/{next,renamed}
in_guest <<'GUEST'
for _ in $(seq 50); do [ "$(counter DELEGRETURN 2)" -eq 3 ] || sleep 0.1; done
check [ "$(cat renamed)" = new ]
GUEST

stop "$SERVER_PID"
echo new >"$WORK/export/stopped"
start "$SERVER_PORT"
in_guest <<<'check grep -qx new stopped'
