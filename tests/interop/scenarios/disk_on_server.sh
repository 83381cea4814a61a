# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //examples:nbdkit-nfsxdr-plugin.so //tests/interop:file_client
# Every call of the client, and qemu-img through the nbdkit plug-in, against our server.
source tests/interop/disk_checks.sh

mkdir "$WORK/export"
start_server "$WORK/export" --writable
"$BIN/tests/interop/file_client" "nfs://127.0.0.1:$SERVER_PORT/"

crash_and_start() {
  kill -KILL "$SERVER_PID"
  stop "$SERVER_PID"
  start_server "$WORK/export" --writable --port="$SERVER_PORT"
}
check_disk "nfs://127.0.0.1:$SERVER_PORT" crash_and_start
