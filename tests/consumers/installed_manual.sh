# shellcheck shell=bash
# The checks of scripts/consumers on what a reader of the installed manual is told to open or copy.

# follow_links PREFIX: each link leads to a file, and a heading, in the installed manual.
follow_links() {
  local manual=$1/share/doc/nfsxdr page link file links=0 broken=0
  while IFS=: read -r page link; do
    file=${link%%#*}
    file=$(realpath -ms "$(dirname "$page")/${file:-$(basename "$page")}")
    links=$((links + 1))
    if [[ $file != "$manual"/* || ! -e $file ]] ||
      { [[ $link == *#* ]] && ! anchors_of "$file" | grep -xF "${link#*#}" >/dev/null; }; then
      echo "${page#"$manual"/}: the link to $link leads nowhere"
      broken=1
    fi
  done < <(grep -roP --include='*.md' '\]\(\K(?!\w+://)[^ )]+(?=\))' "$manual" | grep -v '[&,]')
  ((links != 0 && broken == 0))
}

anchors_of() {
  sed -nE '/^#+ /{s/^#+ //; s/[^[:alnum:]_ -]//g; s/ /-/g; s/.*/\L&/p}' "$1"
}

# read_reference PREFIX: it has our classes and the protocol's structs, and no internals.
read_reference() {
  cd "$1/share/doc/nfsxdr/reference" || return
  grep -q ServerCall index.html
  grep -q 'Starts a new message' classnfsxdr_1_1Encoder.html
  grep -q rpa_offset structnfsxdr_1_1ReadPlus4Args.html
  if grep -rlE 'CarefulReader|FlatWriter|_1_1internal' .; then return 1; fi
}

# plant_reference_faults ROOT: the reference's check names each kind of fault, and nothing else.
plant_reference_faults() {
  cd "$(mktemp -d -p "${work:?}")" || return
  mkdir -p docs nfsxdr/xdr/internal
  cp -r "$1/scripts" .
  cp "$1/docs/Doxyfile" docs
  cp "$1/nfsxdr/version.h" nfsxdr
  touch docs/reference.md
  cat >nfsxdr/xdr/planted.h <<'END'
// Planted faults.
namespace nfsxdr {

class Planted {
 public:
  // Explained.
  void Good();
  void Bare();
  // Explained.
  void Leaks(internal::Secret secret);
  enum class Kind {
    kGood,  // explained
    kBare,
  };

 private:
  int hidden_;
};

}  // namespace nfsxdr
END
  if scripts/reference --check 2>faults; then return 1; fi
  diff <(cut -d ' ' -f 2,3 faults) \
    <(printf 'nfsxdr::Planted%s\n' ' has' '::Bare has' '::Kind has' '::Kind::kBare has' '::Leaks shows')

  mv nfsxdr/xdr/planted.h nfsxdr/xdr/internal
  if scripts/reference --check 2>faults; then return 1; fi
  grep -q 'public declaration: class Planted' faults
}

# follow_readme ROOT PREFIX: its three uses. The steps of the kit are left to the check of testing.md.
follow_readme() {
  local commands
  commands=$(bash "$1/docs/extract_cpp.sh" "$1/README.md" "sh uses" | grep '^[^#]')
  cd "$(mktemp -d -p "${work:?}")" || return
  grep -vE '^(make|fuzz_encoder)' <<<"${commands//\/usr\//$2/}" >commands
  PKG_CONFIG_PATH=$(find "$2" -type d -name pkgconfig) bash -e commands | grep -q 'head\.\.\.tail'
  if grep -E '^(make|fuzz_encoder)' <<<"$commands" | grep -vxFf "$1/docs/testing.md"; then return 1; fi
}

# follow_tls DOCS PREFIX: the commands of tls.md, which wait for the server as long as it takes.
follow_tls() {
  local commands wait='timeout 60 sh -c "until grep -q listening out; do sleep 0.1; done"'
  commands=$(bash "$1/extract_cpp.sh" "$1/tls.md" "sh tls" | grep -v '^#')
  cd "$(mktemp -d -p "${work:?}")" || return
  PATH=$2/bin:$PATH bash -ec "trap 'kill \$! 2>/dev/null || :' EXIT; ${commands/sleep 1/$wait}" >out
  cmp motd files/motd
}

# build_examples DOCS PREFIX: with the commands of installing.md, and then runs them.
build_examples() {
  local commands port
  commands=$(bash "$1/extract_cpp.sh" "$1/installing.md" "sh examples" | grep -v '^sudo ')
  cd "$(mktemp -d -p "${work:?}")" || return
  # Unoptimised, and each program as one unit, which is several times sooner.
  commands=${commands/-DCMAKE_BUILD_TYPE=Release/-DCMAKE_UNITY_BUILD{=ON,_BATCH_SIZE=0\}}
  CMAKE_PREFIX_PATH=$2 bash -ec "${commands//\/usr\//$2/}"

  mkdir served
  truncate --size=1M served/file
  echo tail >>served/file
  build/sparse_copy served/file copied
  build/c_read_plus served/file copied_in_c
  build/block_client --help
  expect_round_trip build/round_trip build/round_trip_c
  [[ -x build/sqlite_server && -f build/nbdkit-nfsxdr-plugin.so ]]
  coproc SERVER { exec "$2/bin/nfsxdr" serve --root=served --port=0; }
  # shellcheck disable=SC2064  # The id is gone from SERVER_PID if the server has ended.
  trap "kill $SERVER_PID" EXIT
  IFS=: read -r -t 30 _ port <&"${SERVER[0]}"
  "$2/bin/nfsxdr" get "nfs://127.0.0.1:$port/file" fetched
  cmp served/file copied
  cmp served/file copied_in_c
  cmp served/file fetched
}
