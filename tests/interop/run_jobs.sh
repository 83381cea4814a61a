# shellcheck shell=dash
# The guest's side of in_guest: runs each script that appears as /share/job, until one fails.
export WORK=/share/work

# check COMMAND...: says which command failed.
check() { "$@" || { echo "FAILED: $*" && exit 1; }; }
refused() { ! "$@" 2>/dev/null; }
# counter OPERATION FIELD, of the only NFS mount: 2 is calls, and 6 is bytes received.
counter() { awk -v name="$1:" -v field="$2" '$1 == name { print $field }' /proc/self/mountstats; }

# Between scenarios.
clean_up() {
  cd /
  [ ! -e /proc/fs/nfsd/threads ] || stop-serving
  awk '$3 ~ /^(nfs4|ext4|xfs)$/ { print $2 }' /proc/mounts | xargs -r umount
}

while true; do
  until [ -e /share/job ]; do sleep 0.2; done
  # shellcheck disable=SC1091
  . /share/job
  rm /share/job
done
