# shellcheck shell=bash
# What a scenario may use. A scenario is a file tests/interop/scenarios/NAME.sh, which
# scripts/interop runs from the top of the project under `set -euo pipefail`. Its line
# `# targets: LABEL...` names what to build first. It passes by reaching its end.
#
#   $WORK    an empty directory, removed afterwards
#   $BIN     Bazel's output directory: the server is $BIN/examples/server
#   $SHORT   1 under --short, otherwise 0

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

stop_everything() {
  local pid
  for pid in "${background_pids[@]}"; do stop "$pid"; done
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

# start_server DIR [FLAG...]: starts the example server. Sets SERVER_PORT, SERVER_PID, and
# SERVER_LOG, the file that takes its standard output.
start_server() {
  SERVER_LOG=$(mktemp "$WORK/server.XXXXXX")
  local port=(--port=0)
  [[ $* != *--port=* ]] || port=()
  in_background "$BIN/examples/server" --root="$1" "${port[@]}" "${@:2}" >"$SERVER_LOG"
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

# start_guest DIR [OPTION...]: boots Linux in the background to run DIR/guest.sh, or skips. The
# options are those of scripts/linux-guest. The two sides can signal with files in DIR (/share).
start_guest() {
  rm -f "$1/guest.started"
  in_background scripts/linux-guest "$@"
  GUEST_PID=$!
  await "$GUEST_PID" 600 test -e "$1/guest.started" || finish_guest
}

# await_guest FILE: waits until the guest has made this file.
await_guest() {
  await "$GUEST_PID" "${GUEST_SECONDS:-300}" test -e "$1" || [[ -e $1 ]] || fail "the guest never made $1"
}

# Waits for guest.sh to end, and fails if it failed.
finish_guest() {
  local status=0
  wait "$GUEST_PID" || status=$?
  stop "$GUEST_PID"
  ((status != SKIPPED)) || skip "Linux 6.12 in QEMU did not start"
  ((status == 0)) || fail "guest.sh ended with status $status"
}

# run_guest DIR [OPTION...]
run_guest() {
  start_guest "$@"
  finish_guest
}
