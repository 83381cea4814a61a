# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr
# `nfsxdr check` finds the faults of NFS-Ganesha 4.3. Above all, its READ_PLUS gives no bytes.
source tests/interop/check_lib.sh

make_check_files "$WORK/export"
start_ganesha "$WORK/export"
version=$(PATH=$PATH:/usr/sbin ganesha.nfsd -v)
[[ $version == *"= V4.3"* ]] || skip "NFS-Ganesha is not version 4.3"

expect_broken "reply-limit maxcount read-form read-progress read-eof" \
  "nfs://127.0.0.1:$GANESHA_PORT/sparse"
grep -q '^read-eof: READ_PLUS: eof must be false.* at file offset 0 of 201611' "$WORK/report" ||
  fail "the empty READ_PLUS is not named in $(<"$WORK/report")"

# Where the kernel's clock is coarse, the change attribute misses a change within its tick.
write=(--write --seed=1 "--steps=$((SHORT ? 200 : 1500))" "nfs://127.0.0.1:$GANESHA_PORT/")
expect_broken "" --ignore=change,read-form,read-progress,read-eof "${write[@]}"
((SHORT)) || expect_broken "read-form read-progress read-eof" --ignore=change "${write[@]}"
[[ $(cd "$WORK/export" && echo *) == "empty ends_in_hole sparse" ]] || fail "--write left files"
