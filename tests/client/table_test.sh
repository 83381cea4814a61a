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

table --dir="$work" --size=2M --rounds=2 --shapes=data,hole,mixed-4d,mixed-256d --min-hole=8K \
  --no-ganesha --save="$work/samples" --svg="$work/chart" >"$work/measured"
conditions='1 Gb/s, cached \| 1 Gb/s, uncached \| loopback, cached \| loopback, uncached'
expect "^\| Copying \| $conditions \|$"
expect "^\| With sendfile \| $conditions \|$"
expect '^\| hole, skipped \|'
expect '^\| hole, zero-filled \|.* 2[.0-9]* MiB / ([0-9]+ B|1[.0-9]* KiB) \|'
expect '^\| mixed-4d \|.* 2[.0-9]* MiB / 1\.0[0-9]* MiB \|'
expect '^\| mixed-4d, min-hole 8 KiB \|.* 2[.0-9]* MiB / 2[.0-9]* MiB \|'

table --load="$work/samples" | cmp - "$work/measured"
# Nine rows that copy and four that do not, in four conditions, and the legend.
python3 -c 'import sys, xml.etree.ElementTree as xml
assert len(xml.parse(sys.argv[1]).findall("{*}rect")) == (9 + 4) * 4 + 2' "$work/chart"

# A run that version 0.1 saved, in which only `data` has READ_PLUS with sendfile.
sample() { echo "[{\"seconds\": $1, \"cpu_seconds\": 1, \"wire_bytes\": 1}]"; }
saved() {
  echo "{\"shape\": \"$1\", \"file_bytes\": 1024, \"link\": \"loopback\", \"cache\": \"cached\",
    \"samples\": {\"READ\": $(sample 6), \"READ, sendfile\": $(sample 3),
    \"READ_PLUS\": $(sample 4) ${2:-}}}"
}
echo "[$(saved data ", \"sendfile\": $(sample 1)"), $(saved mixed-4d)]" >"$work/old"
printf '%s\n' before '<!-- scripts/table --page writes from here -->' stale '<!-- to here -->' after \
  >"$work/page"
table --load="$work/old" --page="$work/page" --svg="$work/chart" >/dev/null
diff <(grep -E '^(before|stale|after)|±0%' "$work/page") - <<'END'
before
| data | 1.50 ±0% |
| mixed-4d | 1.50 ±0% |
| data | 3.00 ±0% |
after
END
