# shellcheck shell=bash
# What our client must do with any server. A scenario sources this file.

client() {
  "$BIN/examples/client" "$@"
}

# expect_member NAME VALUE: in the JSON report that was last written to $WORK/report.
expect_member() {
  grep -qE "\"$1\":\"?$2\"?[,}]" "$WORK/report" || fail "$1 is not $2 in $(<"$WORK/report")"
}

# expect_error WORDS ARGUMENT...: the client fails, with one line that holds WORDS.
expect_error() {
  ! client "${@:2}" 2>"$WORK/error" || fail "client ${*:2} succeeded"
  [[ $(wc -l <"$WORK/error") == 1 && $(<"$WORK/error") == *"$1"* ]] || fail "$(<"$WORK/error")"
}

# make_client_files DIR: the shapes, at a size that is no multiple of 4; an empty file; a directory
# that takes several READDIRs; and an empty one for uploads.
make_client_files() {
  mkdir -p "$1"/{shapes,many,uploads}
  local size_and_shapes=(16777219)
  if ((SHORT)); then size_and_shapes=(1200001 data hole mixed-16d mixed-32h); fi
  "$BIN/tests/support/make_shapes" "$1/shapes" "${size_and_shapes[@]}"
  touch "$1/shapes/empty" "$1/many/$(printf '%0200d' 0) "{100..399}
}

# check_client URL DIR OP: the server at URL holds what make_client_files put in DIR, and `get`
# ends up reading with OP. Afterwards its uploads/ should equal its shapes/.
check_client() {
  local url=$1 files=$2 file name data_bytes
  for file in "$files"/shapes/*; do
    name=${file##*/}
    client get --json "$url/shapes/$name" "$WORK/copy" >"$WORK/report"
    cmp "$file" "$WORK/copy"
    [[ ! -s $file ]] || expect_member op "$3"
    data_bytes=$(tr -d '\0' <"$file" | wc -c)
    expect_member data_bytes "$data_bytes"

    client put "$file" "$url/uploads/$name" >/dev/null
    # The server's own SEEK shows that the upload kept its holes.
    client map --json "$url/uploads/$name" >"$WORK/report"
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
