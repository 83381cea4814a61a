# shellcheck shell=bash
# A results file has one line for each check: `passed NAME`, `failed NAME` or `skipped NAME`.
# .ci/run names its file in NFSXDR_RESULTS. Source this file.

# record_result passed|failed|skipped NAME: adds a check to the count of .ci/run, if it is running.
record_result() {
  echo "$1 $2" >>"${NFSXDR_RESULTS:-/dev/null}"
}

# summarize_results FILE: names what did not pass and prints the totals.
# Fails if a check failed or none passed.
summarize_results() {
  awk '
    { count[$1]++ }
    $1 != "passed" { print }
    END {
      if (!count["passed"] && !count["failed"]) print "No test ran."
      printf "%d passed, %d failed", count["passed"], count["failed"]
      print count["skipped"] ? ", " count["skipped"] " skipped" : ""
      exit count["failed"] || !count["passed"]
    }' "$1"
}

failed_checks=0

# run_check NAME COMMAND...: runs the command in a subshell that stops at its first error, shows its
# output only if it fails, and records the result. Call it outside `if`, `&&` and `||`, where bash
# would ignore those errors.
run_check() {
  local start=$SECONDS outcome=passed log status
  log=$(mktemp)
  set +e
  (
    set -e
    "${@:2}"
  ) >"$log" 2>&1
  status=$?
  set -e
  if ((status != 0)); then
    outcome=failed
    failed_checks=$((failed_checks + 1))
    cat "$log"
  fi
  rm "$log"
  echo "$1: $outcome, $((SECONDS - start)) s"
  record_result "$outcome" "$1"
}
