#!/bin/bash
# Input that is past a limit, or claims a huge size, gets a clear refusal in little memory.
set -uo pipefail
nfsxdr=$1
xdrc=$2
xdr_test=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
failures=0

# refuses KIB MESSAGE COMMAND...: it exits with 1 and says MESSAGE, in that much address space.
refuses() {
  local said status
  said=$( (ulimit -v "$1" && exec "${@:3}") 2>&1 >/dev/null)
  status=$?
  if ((status != 1)) || [[ $said != *"$2"* ]]; then
    echo "FAILED: ${*:3}: status $status, and \"${said:0:300}\" instead of \"$2\""
    failures=$((failures + 1))
  fi
}
repeat() { head -c "$2" /dev/zero | tr '\0' "$1"; }

readonly SMALL=65536 LARGE=1048576
decode() { refuses $SMALL "$1" "$nfsxdr" decode "${@:3}" --hex - <<<"$2"; }

decode "argarray" "00000000 00000002 ffffffff" --type=COMPOUND4args
decode "tag" "fffffffd" --type=COMPOUND4args
decode "rpr_contents" "00000000 7fffffff" --type=read_plus_res4
decode "blo_extents" "ffffffff" --type=pnfs_block_layout4
decode "length 129" "00000081" --type=nfs_fh4
decode "record" "ffffffff 00000001" --rpc
decode "MiB" $'00000000: 0000 0000 0000 0000 0000 0000 0000 0000  ................\n*\n7ffffff0: 0000 0000 0000 0000 0000 0000 0000 0000  ................' --type=bitmap4

repeat '[' 1000000 >"$work/deep.json"
refuses $SMALL "64" "$nfsxdr" encode --type=bitmap4 "$work/deep.json"
refuses $LARGE "256 MiB" "$nfsxdr" decode --type=bitmap4 - < <(cat /dev/zero)

{ echo -n "const DEEP = " && repeat "(" 200000 && echo -n 1 && repeat ")" 200000 && echo ";"; } >"$work/deep.x"
refuses $((4 * SMALL)) "64" "$xdrc" --root="$work" "$work/deep.x"
repeat ' ' $((17 << 20)) >"$work/long.x"
refuses $((4 * SMALL)) "16" "$xdrc" --root="$work" "$work/long.x"
{
  echo "#define M0 1"
  for level in {1..40}; do echo "#define M$level M$((level - 1)) + M$((level - 1))"; done
  echo "const HUGE = M40;"
} >"$work/bomb.x"
refuses $((8 * SMALL)) "tokens" "$xdrc" --root="$work" "$work/bomb.x"
for type in {1..50000}; do echo "struct s$type { int a; hyper b; };"; done >"$work/many.x"
refuses $SMALL "xdrc: out of memory" "$xdrc" --root="$work" "$work/many.x"

# These feed the library itself counts and lengths of up to 2^32 - 1.
(ulimit -v $((2 * SMALL)) && exec env -u XML_OUTPUT_FILE "$xdr_test" --gtest_brief=1 --gtest_filter='Decoder.*') ||
  failures=$((failures + 1))
((failures == 0))
