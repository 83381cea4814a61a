#!/bin/bash
# The compiler warns of exactly the lines that warnings.txt marks, with no warning option, and
# though the library is included as system headers.
#
# Usage: warnings_test.sh COMPILER
set -euo pipefail
compiler=$1
source=tests/xdr/warnings.txt
if ! command -v "$compiler" >/dev/null; then
  echo "SKIPPED: $compiler is not installed"
  exit 0
fi

expected=$(grep -n '' "$source" |
  if [[ $compiler == clang* ]]; then sed 's/clang: //'; else cat; fi |
  sed -En 's|^([0-9]+):.*; +// ([a-z-]+)$|\1 \2|p')
output=$("$compiler" -x c++ -std=c++20 -fsyntax-only -isystem . "$source" 2>&1)
found=$(sed -En "s|^$source:([0-9]+):.*warning: .*\[-W([a-z-]+)\]$|\1 \2|p" <<<"$output")
diff <(echo "$expected") <(echo "$found")

# Each mistake in char_arrays.txt does not compile, for the reason that it gives.
source=tests/xdr/char_arrays.txt
check() { "$compiler" -x c++ -std=c++20 -fsyntax-only -isystem . "$@" "$source" 2>&1; }
check
sed -En 's|^#if MISTAKE == ([0-9]+) +// (.*)$|\1 \2|p' "$source" | while read -r number reason; do
  if output=$(check "-DMISTAKE=$number") || ! grep -qE "$reason" <<<"$output"; then
    echo "Mistake $number did not give the error '$reason': $output"
    exit 1
  fi
done
