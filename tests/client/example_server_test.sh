#!/bin/bash
# The client against `nfsxdr serve`: the checks that other servers get, and those of holes.
set -euo pipefail
export BIN=$PWD WORK=$TEST_TMPDIR SHORT=1
source tests/interop/scenario_lib.sh
source tests/interop/client_checks.sh

make_client_files "$WORK/export"
start_server "$WORK/export" --writable
url=nfs://127.0.0.1:$SERVER_PORT
check_client "$url" "$WORK/export" READ_PLUS
diff -r "$WORK/export/shapes" "$WORK/export/uploads"
check_pipes "$url" "$WORK/export"
check_packed_writes "$url" "$WORK/export"
check_sparse_transfer "$url" "$WORK/export" READ_PLUS

# A tebibyte goes there and back in a few calls.
printf first >"$WORK/huge"
printf last | dd of="$WORK/huge" bs=1 seek=$((2 ** 40 - 4)) status=none
client put --json --pack-writes "$WORK/huge" "$url/huge" >"$WORK/report"
expect_member calls 1
client get --json --requests=1 "$url/huge" "$WORK/copy" >"$WORK/report"
expect_member calls 2
expect_member file_bytes $((2 ** 40))
[[ $(head -c 5 "$WORK/copy")$(tail -c 4 "$WORK/copy") == firstlast ]] || fail "the data differs"

client get --json --discard --rsize=64K --holes=fill "$url/shapes/hole" >"$WORK/report"
expect_member hole_segments 19

start_server "$WORK/export"
expect_error NFS4ERR_ROFS put "$WORK/huge" "nfs://127.0.0.1:$SERVER_PORT/refused"
