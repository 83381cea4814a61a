#!/bin/bash
# The generated files in the tree are what the compiler makes of spec/ today.
set -euo pipefail
if ! nfsxdr/compiler/xdrc --check --annotations=spec/nfs.annotations; then
  echo "Run scripts/generate, and commit the result." >&2
  exit 1
fi
