#!/bin/bash
# The xdrc command: its files, messages and exit codes.
set -euo pipefail
xdrc=$PWD/nfsxdr/compiler/xdrc
cd "$TEST_TMPDIR"

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect CODE MESSAGE ARGUMENT...
expect() {
  local code=0 output
  output=$("$xdrc" "${@:3}" 2>&1) || code=$?
  [[ $code == "$1" && $output == *"$2"* ]] || fail "xdrc ${*:3} exited with $code: $output"
}

printf '#ifdef WIDE\ntypedef hyper id;\n#else\ntypedef int id;\n#endif\n' >a.x
expect 1 'a_xdr.h: out of date' --check a.x
[[ ! -e a_xdr.h ]] || fail '--check wrote a file'
expect 0 '' a.x
grep -q 'using Id = int32_t' a_xdr.h || fail 'no default output'
expect 0 '' --check a.x
expect 1 'a_xdr.h: out of date' --check -DWIDE a.x

expect 0 '' --root=ignored --root out --output=gen/b --namespace=my::ids -DWIDE a.x
grep -q 'using Id = int64_t' out/gen/b.h || fail '-D had no effect'
grep -q '^namespace my::ids {' out/gen/b.h || fail '--namespace had no effect'
grep -q '^#include "gen/b.h"' out/gen/b.cc || fail '--root shows in an #include'

# Neither bad input nor a file that cannot be written leaves anything half done.
cp a_xdr.h before.h
printf 'typedef hyper id;\ntypedef nothing x;\n' >a.x
expect 1 "a.x:2:9: unknown type 'nothing'" a.x
printf 'typedef hyper id;\n' >a.x
mkdir a_xdr.h.xdrc-new
expect 1 'a_xdr.h: cannot write' a.x
cmp a_xdr.h before.h || fail 'a failed run changed the output'

echo '/* nothing */' >empty.x
expect 0 'empty.x: warning: no type or constant is defined' empty.x

# Older headers of the runtime are refused by name.
grep -q '^#if NFSXDR_VERSION < 200$' empty_xdr.h || fail 'the output states no version'

expect 1 'missing.x: cannot read this file' missing.x
expect 1 'out: cannot read this file' out
expect 1 "'class' cannot be the name of a namespace" --namespace=class a.x
expect 2 'unknown flag --frob' --frob a.x
expect 2 '--output needs a value' a.x --output
expect 2 'no input file'
expect 0 'Usage: xdrc' --help
