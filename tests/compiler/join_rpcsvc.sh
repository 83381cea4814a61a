#!/bin/bash
# Usage: join_rpcsvc.sh XDRC
# Prints the C++ for each of the system's .x files, all as one translation unit.
set -euo pipefail
shopt -s nullglob
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
for input in /usr/include/rpcsvc/*.x; do
  name=$(basename "$input" .x)_xdr
  "$1" --root="$work" "$input"
  grep -hvF "#include \"$name.h\"" "$work/$name.h" "$work/$name.cc"
done
