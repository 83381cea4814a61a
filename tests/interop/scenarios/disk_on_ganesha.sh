# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //examples:nbdkit-nfsxdr-plugin.so //tests/interop:file_client
# Every call of the client, and qemu-img through the nbdkit plug-in, against NFS-Ganesha.
source tests/interop/disk_checks.sh

mkdir "$WORK/export"
start_ganesha "$WORK/export"
ganesha=$!
"$BIN/tests/interop/file_client" "nfs://127.0.0.1:$GANESHA_PORT/"

crash_and_start() {
  kill -KILL "$ganesha"
  stop "$ganesha"
  sleep 1 # its write verifier is the second in which it started
  # shellcheck disable=SC2317  # start_ganesha calls it.
  free_port() { echo "$GANESHA_PORT"; }
  start_ganesha "$WORK/export"
  ganesha=$!
}
check_disk "nfs://127.0.0.1:$GANESHA_PORT" crash_and_start
