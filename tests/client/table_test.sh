#!/bin/bash
# A small run of the READ_PLUS table. It checks rows and bytes, never times.
set -euo pipefail
work=$TEST_TMPDIR

table() {
  NFSXDR_BIN=$PWD python3 -B benchmarks/table/table.py "$@"
}

expect() {
  grep -qE "$1" "$work/measured" || { cat "$work/measured" && echo "no line matches $1" && exit 1; }
}

table --dir="$work" --size=2M --rounds=2 --shapes=data,hole,mixed-4d --min-hole=8K --no-ganesha \
  --save="$work/samples" --svg="$work/chart" >"$work/measured"
expect '^\| File \| 1 Gb/s, cached \| 1 Gb/s, uncached \| loopback, cached \| loopback, uncached \|$'
expect '^\| data, sendfile \|'
expect '^\| hole, skipped \|'
expect '^\| hole, zero-filled \|.* 2[.0-9]* MiB / [0-9]+ B \|'
expect '^\| mixed-4d \|.* 2[.0-9]* MiB / 1\.0[0-9]* MiB \|'
expect '^\| mixed-4d, min-hole 8 KiB \|.* 2[.0-9]* MiB / 2[.0-9]* MiB \|'

table --load="$work/samples" | cmp - "$work/measured"
# Eight rows in four conditions, and the legend.
python3 -c 'import sys, xml.etree.ElementTree as xml
assert len(xml.parse(sys.argv[1]).findall("{*}rect")) == 8 * 4 + 2' "$work/chart"
