# shellcheck shell=bash
# targets: //examples:sqlite_server //tests/interop:copy_range
# Two users, fio, copy_file_range and a crash, on a Linux mount of the SQLite example.
source tests/interop/writable_checks.sh

((EUID == 0)) || skip "files of several users need root"
start() { start_listener "$BIN/examples/sqlite_server" "$WORK/files.db" "$1"; }
check_writable_server
(($(stat -c %s "$WORK/files.db") < (SHORT ? 20 : 100) << 20)) || fail "holes have taken space"
