#!/bin/bash
# Usage: example_test.sh PATH_TO_C_READ_PLUS
set -euo pipefail
example=$(realpath "$1")
cd "$TEST_TMPDIR"

# Data, a hole that spans requests, written zeros, and a tail that needs padding.
head -c 8192 /dev/urandom >file
truncate --size=3M file
head -c 65536 /dev/zero >>file
printf 'a tail' >>file

# Where one hole segment ends and the next begins is up to the file system.
"$example" file copy >segments
cmp file copy
diff <(grep ^data segments) - <<END
data 0 +8192
data 3211264 +6
END

: >empty
[[ -z $("$example" empty empty_copy) ]]
cmp empty empty_copy

if "$example" . directory_copy 2>error; then exit 1; fi
grep -x 'COMPOUND: NFS status 21' error
[[ ! -e directory_copy ]]
