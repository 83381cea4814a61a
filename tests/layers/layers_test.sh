#!/bin/bash
# The check of the layers, which scripts/lint runs, finds each kind of fault in a small tree.
set -euo pipefail
check=$PWD/scripts/lib/layers.py
cd "$TEST_TMPDIR"
mkdir -p docs examples nfsxdr/{high,beside,low}
# shellcheck disable=SC2016  # The backquotes are Markdown's.
printf '```text layers\nhigh/ beside/\nlow/\n```\n' >docs/architecture.md
echo '#include "nfsxdr/low/internal/a.h"' | tee nfsxdr/{high,beside,low}/a.h >/dev/null
python3 "$check" .

# plant FILE INCLUDE WORDS
plant() {
  mkdir -p "$(dirname "$1")"
  echo "#include \"$2\"" >"$1"
  if python3 "$check" . 2>faults; then exit 1; fi
  grep "$3" faults
  rm "$1"
}
plant nfsxdr/low/b.cc nfsxdr/high/a.h 'not below it'
plant nfsxdr/high/b.cc nfsxdr/beside/a.h 'not below it'
plant nfsxdr/high/b.cc examples/a.h 'not below it'
plant examples/b.cc nfsxdr/low/internal/a.h 'which is internal'
plant nfsxdr/new/b.cc nfsxdr/new/b.h 'only one of the picture and the tree'
