#!/bin/bash
# Prints the ```cpp blocks of a Markdown page as one source file. Errors point into the page.
set -euo pipefail
awk '
  /^ *```/ && in_cpp { in_cpp = 0; next }
  /^ *```(cpp|c\+\+)/ { in_cpp = 1; printf "#line %d \"%s\"\n", FNR + 1, FILENAME; next }
  in_cpp { print }
  END { if (in_cpp) print "#error a code block is not closed" }
' "$1"
