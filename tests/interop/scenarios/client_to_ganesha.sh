# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/support:make_shapes
# targets: //tests/interop:late_call //tests/interop:shared_writes
# Our client against NFS-Ganesha. Version 4.3 answers READ_PLUS as if every file were empty, and
# later ones with NOTSUPP, so the client must fall back to READ.
source tests/interop/client_checks.sh

make_client_files "$WORK/export"
start_ganesha "$WORK/export"
ganesha=$!
url=nfs://127.0.0.1:$GANESHA_PORT
check_client "$url" "$WORK/export" READ
diff -r "$WORK/export/shapes" "$WORK/export/uploads"
check_packed_writes "$url" "$WORK/export"
check_sparse_transfer "$url" "$WORK/export" "SEEK and READ"
check_sharing "$GANESHA_PORT"
in_export() { (cd "$WORK/export" && sh -e); }
check_replacing "$url" in_export

crash_and_start() {
  kill -KILL "$ganesha"
  stop "$ganesha"
  # shellcheck disable=SC2317  # start_ganesha calls it.
  free_port() { echo "$GANESHA_PORT"; }
  start_ganesha "$WORK/export"
}
check_restart "$url" "$WORK/export" $((SHORT ? 256 : 4096)) crash_and_start
