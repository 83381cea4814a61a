#!/bin/bash
# The command on large files, and on files that are truncated while it reads them.
set -uo pipefail
nfsxdr=$PWD/$1
captures=$PWD/tests/captures
cd "$TEST_TMPDIR" || exit
failures=0

# expect WHAT GOT WANTED
expect() {
  if [[ $2 != "$3" ]]; then
    echo "FAILED: $1: \"${2:0:300}\" instead of \"$3\""
    failures=$((failures + 1))
  fi
}
# within MIB ARGUMENT...: runs the command in that much address space.
within() { (ulimit -v $(($1 << 10)) && exec "$nfsxdr" "${@:2}"); }

python3 -c 'print("[" + "1," * 1499999 + "1]")' >numbers.json
within 64 encode --type=bitmap4 numbers.json >numbers
expect "encode of 3 MB" "$? $(wc -c <numbers)" "0 6000004"
python3 -c 'import sys
sys.stdout.buffer.write(bytes(8) + (700000).to_bytes(4, "big") + b"\0\0\0\x18" * 700000)' >call
for json in "" --json; do
  expect "decode $json of 3 MB" \
    "$(within 48 decode $json --type=COMPOUND4args call | grep -c OP_PUTROOTFH)" 700000
done

# lost WHAT STATUS: the command before it has said that `file` is truncated, and nothing else.
lost() {
  expect "$1" "$? $(<said)" "$2 nfsxdr: file: it was truncated, or failed, while it was read"
}
# The full pipe stops the command until the file is truncated.
truncate_during_output() {
  "$nfsxdr" "${@:2}" 2>said | { head -c1 && truncate --size="$1" file && cat; } >/dev/null
}
# The command maps `file` before it opens `pipe`.
truncate_before_input() {
  { truncate --size="$1" file && cat "$2"; } >pipe &
  "$nfsxdr" "${@:3}" 2>said >/dev/null
}
mkfifo pipe

for _ in {1..20}; do cat "$captures/v4.2.calls"; done >file
truncate_during_output 0 decode --rpc file
lost "decode --rpc" 1
cp call file
truncate_during_output 0 decode --type=COMPOUND4args file
lost "decode --type" 1
# Within a page there is no signal, and the lost bytes read as zeros.
cp call file
truncate_before_input -1 "$captures/block-layout.pcap" check --file=file pipe
lost "check --file" 2
cat "$captures/v4.2.calls" >file
truncate_before_input 0 "$captures/v4.2.replies" check file pipe
lost "check" 2
((failures == 0))
