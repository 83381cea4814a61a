# shellcheck shell=bash
# targets: //examples:client //tests/support:make_shapes
# Our client against NFS-Ganesha. Version 4.3 answers READ_PLUS as if every file were empty, and
# later ones with NOTSUPP, so the client must fall back to READ.
source tests/interop/client_checks.sh

make_client_files "$WORK/export"
start_ganesha "$WORK/export"
check_client "nfs://127.0.0.1:$GANESHA_PORT" "$WORK/export" READ
diff -r "$WORK/export/shapes" "$WORK/export/uploads"
