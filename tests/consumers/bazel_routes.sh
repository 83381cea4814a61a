# shellcheck shell=bash
# The checks of scripts/consumers that use Bazel.
# shellcheck disable=SC2154  # scripts/consumers sets $root and $work.

# build_and_run BAZEL [OPTION...]: all routes share a cache, so the library is compiled only once.
build_and_run() {
  # For so short a run, Java's second compiler costs more than it saves.
  local startup=(--batch --nohome_rc --output_base="$work/bazel"
    --host_jvm_args=-XX:TieredStopAtLevel=1)
  # Debian's settings are for its own build of Bazel.
  if [[ $1 != bazel ]]; then startup+=(--nosystem_rc); fi
  mv BUILD.consumer BUILD
  rm -rf "$work/bazel/external"
  "$1" "${startup[@]}" build --disk_cache="$work/bazel-cache" --noshow_progress "${@:2}" //:all
  expect_round_trip bazel-bin/round_trip bazel-bin/round_trip_c
}

# build_with_workspace BAZEL BZL_FILE RULE ATTRIBUTES
build_with_workspace() {
  local options=()
  if [[ $1 != bazel ]]; then options+=(--noenable_bzlmod); fi
  cd "$(new_project)" || return
  {
    echo "load('@bazel_tools//tools/build_defs/repo:$2', '$3')"
    echo "$3(name = 'nfsxdr', $4)"
    # The stand-ins for Bazel's own rules. A user with a network needs none.
    sed -n '/^local_repository/,/^)/p' "$root/WORKSPACE" | sed "s|\"third_party/|\"$root/third_party/|"
  } >WORKSPACE
  build_and_run "$1" "${options[@]}"
}

# build_with_bzlmod BAZEL VERSION OVERRIDE ATTRIBUTES
#
# No registry is asked. Every other module is empty, but for rules_cc, which is our stand-in, and
# platforms, which Bazel carries. That also shows that the core needs none of the others.
build_with_bzlmod() {
  local installed module folder
  # Bazel's built-in additions to a WORKSPACE would download rules.
  local options=(--noenable_workspace --registry="file://$work/no-registry" --lockfile_mode=off)
  cd "$(new_project)" || return
  cat >MODULE.bazel <<END
bazel_dep(name = "nfsxdr", version = "$2")
$3(module_name = "nfsxdr", $4)
END
  installed=$work/bazel/install  # An earlier route has made this link to Bazel's own files.
  while read -r module; do
    folder=$work/modules/$module
    mkdir -p "$folder"
    echo "module(name = '$module')" >"$folder/MODULE.bazel"
    options+=(--override_module="$module=$folder")
  done < <(sed -n 's/^bazel_dep(name = "\([^"]*\)".*/\1/p' "$root/MODULE.bazel" \
    "$installed/embedded_tools/MODULE.bazel" | sort -u)
  cp -r "$root/third_party/stand_ins/rules_cc" "$installed/platforms" "$work/modules"
  echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")' \
    >>"$work/modules/platforms/MODULE.bazel"
  build_and_run "$1" "${options[@]}"
}
