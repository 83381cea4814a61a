# shellcheck shell=bash
# What a scenario may use. A scenario is a file tests/interop/scenarios/NAME.sh, which
# scripts/interop runs from the top of the project under `set -euo pipefail`. Its line
# `# targets: LABEL...` names what to build first. It passes by reaching its end.
#
#   $WORK        an empty directory, removed afterwards
#   $BIN         Bazel's output directory: the command is $BIN/nfsxdr/cli/nfsxdr
#   $SHORT       1 under --short, otherwise 0
#   $GUEST_DISK  512 MiB of zeros, to be formatted in place before the guest mounts them

readonly SKIPPED=77
background_pids=()

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# skip WHY: ends the scenario because a peer cannot start. WHY names the peer.
skip() {
  echo "$*" >"$WORK/skipped"
  exit "$SKIPPED"
}

# in_background COMMAND...: starts a process, whose id is $!, and stops it when the scenario ends.
in_background() {
  "$@" &
  background_pids+=($!)
}

# stop PID: ends a process that in_background started, and waits for it.
stop() {
  local pid others=()
  kill "$1" 2>/dev/null || true
  wait "$1" 2>/dev/null || true
  for pid in "${background_pids[@]}"; do ((pid == $1)) || others+=("$pid"); done
  background_pids=("${others[@]}")
}

# The guest unmounts while our servers still run.
stop_everything() {
  local pid status=$?
  if ((status == 0)) && [[ -n ${GUEST_PORT:-} ]]; then (in_guest <<<clean_up) || status=1; fi
  for pid in "${background_pids[@]}"; do stop "$pid"; done
  exit "$status"
}
trap stop_everything EXIT

# await PID SECONDS COMMAND...: repeats COMMAND until it succeeds. Fails if PID or the time ends.
await() {
  local deadline=$((SECONDS + $2))
  until "${@:3}"; do
    kill -0 "$1" 2>/dev/null && ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}

# Prints a TCP port of the loopback interface that is free now.
free_port() {
  python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

# start_server DIR [FLAG...]: starts `nfsxdr serve`. Sets SERVER_PORT, SERVER_PID, and
# SERVER_LOG, the file that takes its standard output.
start_server() {
  local port=(--port=0)
  [[ $* != *--port=* ]] || port=()
  start_listener "$BIN/nfsxdr/cli/nfsxdr" serve --root="$1" "${port[@]}" "${@:2}"
}

# start_listener COMMAND...: the same for any program that prints what NfsServer::Run() does.
start_listener() {
  SERVER_LOG=$(mktemp "$WORK/server.XXXXXX")
  in_background "$@" >"$SERVER_LOG"
  SERVER_PID=$!
  await "$SERVER_PID" 10 grep -q '^listening on ' "$SERVER_LOG" || fail "our server did not start"
  # shellcheck disable=SC2034
  SERVER_PORT=$(sed -n 's/^listening on .*://p' "$SERVER_LOG")
}

# start_ganesha DIR: starts NFS-Ganesha on loopback, writable, or skips. Sets GANESHA_PORT.
start_ganesha() {
  local state program
  program=$(PATH=$PATH:/usr/sbin command -v ganesha.nfsd) || skip "NFS-Ganesha is not installed"
  ((EUID == 0)) || skip "NFS-Ganesha needs root"
  state=$(mktemp -d "$WORK/ganesha.XXXXXX")
  GANESHA_PORT=$(free_port)
  cat >"$state/conf" <<CONF
NFS_CORE_PARAM {
  NFS_Port = $GANESHA_PORT; Bind_addr = 127.0.0.1; Protocols = 4;
  Enable_NLM = false; Enable_RQUOTA = false; Enable_UDP = false;
}
NFSv4 { Graceless = true; RecoveryRoot = "$state"; }
EXPORT {
  Export_Id = 1; Path = "$1"; Pseudo = "/"; Access_Type = RW; Squash = none; SecType = sys;
  FSAL { Name = VFS; }
}
CONF
  in_background "$program" -F -f "$state/conf" -L "$state/log" -p "$state/pid"
  await $! 30 grep -qs 'NFS SERVER INITIALIZED' "$state/log" || skip "NFS-Ganesha did not start"
  ! grep -qE 'Could not (create export|export)|No export entries' "$state/log" ||
    skip "NFS-Ganesha cannot export $1"
}

# Boots Linux unless an earlier scenario has, or skips.
need_guest() {
  if [[ ! -e $GUEST/pid ]]; then
    free_port >"$GUEST/port"
    rm -f "$GUEST"/{job,guest.*}
    cp tests/interop/run_jobs.sh "$GUEST/guest.sh"
    GUEST_SECONDS=3600 scripts/linux-guest "$GUEST" --disk "$GUEST_DISK" --forward "$(<"$GUEST/port")" &
    echo $! >"$GUEST/pid"
    await $! 600 test -e "$GUEST/guest.started" || skip "Linux 6.12 in QEMU did not start"
  fi
  GUEST_PORT=$(<"$GUEST/port")
}

# in_guest [NAME=VALUE...] <SCRIPT: runs a script in Linux 6.12, as root under `sh -e`, and waits.
# All scenarios share one boot, and one shell: its variables, directory and open files last from
# call to call. There, $WORK is the same directory as here, $GUEST_DISK is /dev/vda, and 10.0.2.2
# is this machine's loopback. Sets GUEST_PORT, which leads from 127.0.0.1 to the guest's port 2049.
# The guest has busybox, the commands of tests/interop/guest, and the functions of run_jobs.sh.
# shellcheck disable=SC2120  # The arguments are optional.
in_guest() {
  local script
  script=$(cat)
  need_guest
  printf '%s\n' "$@" "$script" >"$GUEST/job.new"
  mv "$GUEST/job.new" "$GUEST/job"
  await "$(<"$GUEST/pid")" "${GUEST_SECONDS:-300}" test ! -e "$GUEST/job" ||
    fail "a script in the guest failed, or took more than ${GUEST_SECONDS:-300} s"
}

# copy_to_guest PROGRAM...: installs programs there, with their libraries, once in a boot.
copy_to_guest() {
  local program copied
  for program; do command -v "$program" >/dev/null || skip "$program is not installed"; done
  need_guest
  copied=$GUEST/copied.$(<"$GUEST/pid")
  mkdir -p "$WORK/programs/sbin"
  for program; do
    program=$(command -v "$program")
    ! grep -qsxF "$program" "$copied" || continue
    echo "$program" >>"$copied"
    cp "$program" "$WORK/programs/sbin"
    ldd "$program" | grep -o '/[^ ]*' | xargs cp -Ln --parents -t "$WORK/programs"
  done
  in_guest <<<"tar -cC \$WORK/programs . | tar -xC / && hash -r"
}
