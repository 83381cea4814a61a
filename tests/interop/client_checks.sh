# shellcheck shell=bash
# What our client must do with any server. A scenario sources this file.

client() {
  "$BIN/nfsxdr/cli/nfsxdr" "$@"
}

# expect_member NAME VALUE: in the JSON report that was last written to $WORK/report.
expect_member() {
  grep -qE "\"$1\":\"?$2\"?[,}]" "$WORK/report" || fail "$1 is not $2 in $(<"$WORK/report")"
}

# member NAME: prints a number from that report.
member() {
  grep -oP "\"$1\":\K[0-9.]+" "$WORK/report"
}

# expect_error WORDS ARGUMENT...: the client fails, with one line that holds WORDS.
expect_error() {
  ! client "${@:2}" 2>"$WORK/error" || fail "client ${*:2} succeeded"
  [[ $(wc -l <"$WORK/error") == 1 && $(<"$WORK/error") == *"$1"* ]] || fail "$(<"$WORK/error")"
}

# make_client_files DIR: the shapes, at a size that is no multiple of 4; an empty file; a directory
# that takes several READDIRs; an empty one for uploads; and a large file with little data.
make_client_files() {
  mkdir -p "$1"/{shapes,many,uploads}
  local size_and_shapes=(16777219)
  if ((SHORT)); then size_and_shapes=(1200001 data hole mixed-16d mixed-32h); fi
  "$BIN/tests/support/make_shapes" "$1/shapes" "${size_and_shapes[@]}"
  touch "$1/shapes/empty" "$1/many/$(printf '%0200d' 0) "{100..399}
  make_scattered_file "$1/scattered"
}

# check_client URL DIR OP: the server at URL holds what make_client_files put in DIR, and
# `get --op=read_plus` ends up reading with OP.
# Afterwards its uploads/ should equal its shapes/.
check_client() {
  local url=$1 files=$2 file name data_bytes
  for file in "$files"/shapes/*; do
    name=${file##*/}
    client get --json --op=read_plus "$url/shapes/$name" "$WORK/copy" >"$WORK/report"
    cmp "$file" "$WORK/copy"
    [[ ! -s $file ]] || expect_member op "$3"
    data_bytes=$(tr -d '\0' <"$file" | wc -c)
    expect_member data_bytes "$data_bytes"

    client get "$url/shapes/$name" "$WORK/copy" >/dev/null
    cmp "$file" "$WORK/copy"

    client put --min-hole=4K "$file" "$url/uploads/$name" >/dev/null
    # The server's own SEEK shows that the upload kept its holes.
    client holes --json "$url/uploads/$name" >"$WORK/report"
    expect_member op SEEK
    expect_member data_bytes "$data_bytes"
  done

  client put --wsize=5001 "$files/shapes/mixed-32h" "$url/uploads/mixed-32h" >/dev/null
  client get --op=read --rsize=65537 --requests=64 "$url/uploads/mixed-32h" "$WORK/copy" >/dev/null
  cmp "$files/shapes/mixed-32h" "$WORK/copy"
  rm "$WORK/copy"

  diff <(client ls "$url/many" | cut -c 57-) <(LC_ALL=C ls "$files/many")
  diff <(client ls "$url/uploads" | awk '{print $1, $2, $6}') \
    <(cd "$files/shapes" && stat -c '%A %s %n' -- * | LC_ALL=C sort -k 3)

  expect_error NFS4ERR_NOENT get "$url/shapes/none" "$WORK/copy"
  expect_error NFS4ERR_ISDIR get "$url/shapes" "$WORK/copy"
  expect_error "is a directory" put "$files/shapes/data" "$url/uploads"
  [[ ! -e $WORK/copy ]] || fail "a get that failed left a file"
}

# make_scattered_file PATH: 256 MiB, with 30 runs of 100 KB at places that are the same each time.
make_scattered_file() {
  python3 - "$1" <<'END'
import random, sys
choices = random.Random(1)
with open(sys.argv[1], "wb") as file:
    file.truncate(256 << 20)
    for _ in range(30):
        file.seek(choices.randrange((256 << 20) - 100_000))
        file.write(choices.randbytes(100_000))
END
}

# check_sparse_transfer URL DIR METHOD: as check_client, for what crosses the wire.
check_sparse_transfer() {
  local url=$1 files=$2
  client get --json "$url/scattered" "$WORK/copy" >"$WORK/report"
  cmp "$files/scattered" "$WORK/copy"
  expect_member method "$3"
  echo "get of 3 MB in 256 MiB: $(member wire_bytes) bytes in $(member calls) calls, by $3"
  (($(member wire_bytes) < 16 << 20)) || fail "holes crossed the wire"

  head -c 64M /dev/zero >"$WORK/zeros"
  client put --json "$WORK/zeros" "$url/zeros" >"$WORK/report"
  echo "put of 64 MiB of written zeros: $(member wire_bytes) bytes"
  (($(member wire_bytes) < 1 << 20)) || fail "zeros crossed the wire"
  client get "$url/zeros" "$WORK/copy" >/dev/null
  cmp "$WORK/zeros" "$WORK/copy"

  # The server's own SEEK shows that the holes were punched.
  local sparse=$files/shapes/mixed-32h
  client put "$files/shapes/data" "$url/overwritten" >/dev/null
  client put --in-place --min-hole=4K "$sparse" "$url/overwritten" >/dev/null
  client get --op=read "$url/overwritten" "$WORK/copy" >/dev/null
  cmp "$sparse" "$WORK/copy"
  client holes --json "$url/overwritten" >"$WORK/report"
  expect_member op SEEK
  expect_member data_bytes "$(tr -d '\0' <"$sparse" | wc -c)"
  rm "$WORK"/{copy,zeros}
}

# check_sharing PORT: what others do to a file, and what a call of its own does late, loses nothing.
check_sharing() {
  "$BIN/tests/interop/shared_writes" "nfs://127.0.0.1:$1/" $((SHORT ? 20 : 200))
  "$BIN/tests/interop/late_call" "$1" $((SHORT ? 1 : 20))
}

# check_replacing URL SHELL: `put` lets the same people use the file as before. SHELL runs its input
# in the exported directory.
check_replacing() {
  echo new >"$WORK/new"
  "$2" <<<'echo old >owned; chown 1234:1234 owned; chmod 640 owned; echo old >linked; ln linked link'
  client put "$WORK/new" "$1/owned" >/dev/null
  expect_error "it has other names; --in-place" put "$WORK/new" "$1/linked"
  client put --in-place "$WORK/new" "$1/linked" >/dev/null
  # shellcheck disable=SC2016  # SHELL expands it.
  "$2" <<<'[ "$(stat -c "%u:%g %a" owned) $(cat owned link | xargs)" = "1234:1234 640 new new" ]' ||
    fail "put changed who can read a file"
}

# check_pipes URL DIR: as check_client, with pipes in place of local files.
check_pipes() {
  local file=$2/shapes/mixed-32h
  client put --json --min-hole=4K <(cat "$file") "$1/piped" >"$WORK/report"
  expect_member data_bytes "$(tr -d '\0' <"$file" | wc -c)"
  client get --json "$1/piped" - 2>"$WORK/report" | cmp - "$file"
  expect_member file_bytes "$(stat -c %s "$file")"
  printf short | client put --in-place - "$1/piped" >/dev/null
  [[ $(client get "$1/piped" - 2>/dev/null) == short ]] || fail "put left more than it read"
  client put - "$1/piped" </dev/null >/dev/null
  client get "$1/piped" - 2>/dev/null | cmp - /dev/null
}

# check_packed_writes URL DIR: for a server that exports DIR itself.
check_packed_writes() {
  client put --json --pack-writes "$2/shapes/mixed-16d" "$1/packed" >"$WORK/report"
  cmp "$2/shapes/mixed-16d" "$2/packed"
  (($(member calls) * 8 < $(member data_segments))) || fail "not packed: $(<"$WORK/report")"
}

# stop_midway ARGUMENT...: starts the client, and suspends it once it has read 256 KiB. Its id is $!.
stop_midway() {
  in_background "$BIN/nfsxdr/cli/nfsxdr" "$@"
  local bytes=0
  while ((bytes < 256 << 10)); do
    read -r _ bytes <"/proc/$!/io" || fail "client $* ended early"
  done
  kill -STOP $!
}

# check_restart URL DIR SIZE COMMAND...: a `get` and a `put`, in calls of SIZE, outlast COMMAND,
# which restarts the server.
check_restart() {
  local url=$1 file=$2/shapes/data get put name
  stop_midway get --json --rsize="$3" "$url/shapes/data" "$WORK/copy" >"$WORK/get"
  get=$!
  stop_midway put --json --wsize="$3" "$file" "$url/restarted" >"$WORK/put"
  put=$!
  "${@:4}" || { kill -CONT "$get" "$put" && fail "the server did not restart"; }
  kill -CONT "$get" "$put"
  wait "$get" || fail "get did not outlast the restart"
  wait "$put" || fail "put did not outlast the restart"
  for name in get put; do
    stop "${!name}"
    mv "$WORK/$name" "$WORK/report"
    expect_member sessions 2
  done
  cmp "$file" "$WORK/copy"
  client get "$url/restarted" "$WORK/copy" >/dev/null
  cmp "$file" "$WORK/copy"
  rm "$WORK/copy"
}
