# shellcheck shell=bash
# targets: //nfsxdr/cli:nfsxdr
# Everyday programs on a Linux mount of our server: ln, setfattr, flock and mkdir.

mkdir -p "$WORK/export/shared"
chmod 2775 "$WORK/export/shared"
setfattr -n user.local -v here "$WORK/export/shared" || skip "$WORK has no extended attributes"
start_server "$WORK/export" --writable
copy_to_guest flock getfattr setfattr

in_guest port="$SERVER_PORT" <<'GUEST'
mount-host $port /mnt
cd /mnt
echo text >file
ln file shared/link
check [ "$(stat -c '%h %i' shared/link)" = "2 $(stat -c %i file)" ]
ln file third
rm third
mkdir shared/new

setfattr -n user.kept -v value file
setfattr -n user.gone -v value file
setfattr -x user.gone file
check refused getfattr -n user.gone file
check [ "$(getfattr --only-values -n user.local shared)" = here ]
check [ "$(getfattr -d shared/link | xargs)" = '# file: shared/link user.kept=value' ]

# Linux does not see that the second mount's file is the same, so the conflicts are the server's.
mount-host $port /second vers=4.2,nosharecache
exec 3<>file
flock 3
exec 4<>/second/file
check refused flock -n 4
check refused flock -sn 4
flock -u 3
flock -s 3
flock -sn 4
check refused flock -n 4
exec 3>&-
flock -n 4
exec 4>&-
GUEST

[[ $WORK/export/file -ef $WORK/export/shared/link ]] || fail "the link is another file"
[[ -g $WORK/export/shared/new ]] || fail "the set-group-ID bit was not inherited"
[[ $(getfattr --absolute-names --only-values -n user.kept "$WORK/export/file") == value ]] ||
  fail "the extended attribute was not kept"
