#!/bin/bash
# Bazel has compiled the C++ for /usr/include/rpcsvc before it runs this. What is left to check is
# that every file there took part.
set -euo pipefail
shopt -s nullglob
inputs=(/usr/include/rpcsvc/*.x)
if ((${#inputs[@]} == 0)); then
  echo "SKIPPED: /usr/include/rpcsvc holds no .x file (Debian: rpcsvc-proto)"
  exit 0
fi
for input in "${inputs[@]}"; do
  if ! grep -qF "Types and codecs for $(basename "$input")." tests/compiler/rpcsvc.cc; then
    echo "$input was not compiled; if it is new, run bazel clean." >&2
    exit 1
  fi
done
echo "The C++ for ${#inputs[@]} files compiles."
