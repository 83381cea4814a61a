# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/interop:late_call //tests/interop:shared_writes
# Several clients of ours on one file of our server.
source tests/interop/client_checks.sh

mkdir "$WORK/export"
start_server "$WORK/export" --writable
check_sharing "$SERVER_PORT"
((EUID == 0)) || skip "giving a file away needs root"
in_export() { (cd "$WORK/export" && sh -e); }
check_replacing "nfs://127.0.0.1:$SERVER_PORT" in_export
