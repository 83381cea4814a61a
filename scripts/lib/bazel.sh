# shellcheck shell=bash
# Runs Bazel the same way from every script. Source this file.

# run_bazel COMMAND [ARGUMENT...], where COMMAND is build, run or test.
run_bazel() {
  local options=()
  # Debian's Bazel would otherwise compile the .x compiler twice. Newer ones lack the option.
  if [[ $(bazel --version) == *no_version* ]]; then options+=(--nodistinct_host_configuration); fi
  bazel "$1" "${options[@]}" "${@:2}"
}
