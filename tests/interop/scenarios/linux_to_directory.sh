# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr //tests/interop:copy_range
# Two users, fio, copy_file_range and a crash, on a Linux mount of `nfsxdr serve`.
source tests/interop/writable_checks.sh

((EUID == 0)) || skip "files of several users need root"
mkdir "$WORK/export"
start() { start_server "$WORK/export" --writable --state-dir="$WORK/state" --port="$1"; }
check_writable_server
cmp "$WORK"/export/{sparse,copy}
(($(stat -c %b "$WORK/export/copy") < 4096)) || fail "the copy has lost its holes"
