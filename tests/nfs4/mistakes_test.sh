#!/bin/bash
# Each mistake in mistakes.txt gives one static_assert that says what to write, and no other error.
set -euo pipefail
source=tests/nfs4/mistakes.txt
errors=$(g++ -x c++ -std=c++20 -fsyntax-only -I. "$source" 2>&1 | grep ' error: ' || true)
echo "$errors"

[[ $(wc -l <<<"$errors") == "$(grep -c '^// error: ' "$source")" ]]
sed -n 's|^// error: ||p' "$source" | sort | uniq -c | while read -r count text; do
  [[ $(grep -F 'static assertion failed' <<<"$errors" | grep -cF "$text") == "$count" ]]
done

# A program that uses the whole namespace may have these names, as the first manual's had.
g++ -x c++ -std=c++20 -fsyntax-only -I. - <<'END'
#include "nfsxdr/nfsxdr.h"
using namespace nfsxdr;
bool Answer(const Bytes& message, XdrBuf& buf);
bool EncodeCall(XdrBuf& buf, uint32_t xid, const OpaqueAuth& cred, const Compound4Args& args);
bool Both(XdrBuf& buf) { return Answer({}, buf) && EncodeCall(buf, 1, {}, {}); }
END
