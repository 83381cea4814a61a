#!/bin/bash
# Each mistake in the file $1 gives one static_assert that says what to write, and no other error.
set -euo pipefail
source=$1
errors=$(g++ -x c++ -std=c++20 -fsyntax-only -I. "$source" 2>&1 | grep ' error: ' || true)
echo "$errors"

[[ $(wc -l <<<"$errors") == "$(grep -c '^// error: ' "$source")" ]]
sed -n 's|^// error: ||p' "$source" | sort | uniq -c | while read -r count text; do
  [[ $(grep -F 'static assertion failed' <<<"$errors" | grep -cF "$text") == "$count" ]]
done
