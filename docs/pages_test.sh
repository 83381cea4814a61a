#!/bin/bash
# Bazel has compiled these sources before it runs this. What is left to check is that the
# extraction found code, since empty sources would compile too.
set -euo pipefail
blocks=$(cat /dev/null "$@" | grep -c '^#line ') || {
  echo "No C++ block was found in any page." >&2
  exit 1
}
echo "$blocks C++ blocks compile."
