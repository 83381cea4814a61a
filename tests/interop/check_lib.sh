# shellcheck shell=bash
# What the scenarios of `nfsxdr check` share.

# make_check_files DIR: data, a hole and data again; a file that ends in a hole; and an empty one.
make_check_files() {
  mkdir -p "$1"
  head -c 10001 /dev/urandom >"$1/sparse"
  head -c 5003 /dev/urandom | dd of="$1/sparse" bs=64K seek=3 status=none
  head -c 4096 /dev/urandom >"$1/ends_in_hole"
  truncate -s 100000 "$1/ends_in_hole"
  touch "$1/empty"
}

# expect_broken RULES ARGUMENT...: `nfsxdr check` finds just these rules broken, or passes if there
# are none. Its report is left in $WORK/report.
expect_broken() {
  local status=0 rules
  "$BIN/nfsxdr/cli/nfsxdr" check "${@:2}" >"$WORK/report" || status=$?
  rules=$(awk '/^[a-z-]+ +[0-9]+ +[1-9]/ { print $1 }' "$WORK/report" | xargs)
  [[ $rules == "$1" && $status == $((${#1} > 0)) ]] ||
    fail "check ${*:2} should find '$1', but says: $(<"$WORK/report")"
}
