#!/bin/bash
# Prints the ```cpp blocks of a Markdown page as one source file. Errors point into the page.
#
# Usage: extract_cpp.sh PAGE [LANGUAGE]    With a language, such as c, prints its blocks instead.
set -euo pipefail
awk -v language="${2:-cpp|c[+][+]}" '
  /^ *```/ && in_cpp { in_cpp = 0; next }
  $0 ~ "^ *```(" language ") *$" { in_cpp = 1; printf "#line %d \"%s\"\n", FNR + 1, FILENAME; next }
  in_cpp { print }
  END { if (in_cpp) print "#error a code block is not closed" }
' "$1"
