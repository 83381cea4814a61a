#include "nfsxdr/server/directory/internal/impersonation.h"

#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace nfsxdr::internal::serving {
namespace {

// The C library's setgroups() would change all threads.
bool SetThreadGroups(std::span<const gid_t> groups) {
#ifdef SYS_setgroups32
  return syscall(SYS_setgroups32, groups.size(), groups.data()) == 0;
#else
  return syscall(SYS_setgroups, groups.size(), groups.data()) == 0;
#endif
}

bool CallWithPowers(long call, __user_cap_data_struct* powers) {
  __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  return syscall(call, &header, powers) == 0;
}

}  // namespace

// setfsuid() and setfsgid() return the value from before, whether they succeed or not.
Impersonation::Impersonation(const Caller& caller, bool wanted) {
  if (!wanted || (caller.uid == 0 && caller.gid == 0)) return;
  status_ = Nfsstat4::kAccess;
  changed_group_ = true;
  group_before_ = setfsgid(caller.gid);
  if (static_cast<gid_t>(setfsgid(-1)) != caller.gid) return;
  if (caller.uid != 0) {
    groups_before_.resize(std::max(getgroups(0, nullptr), 0));
    if (getgroups(static_cast<int>(groups_before_.size()), groups_before_.data()) < 0 ||
        !CallWithPowers(SYS_capget, powers_before_) || !SetThreadGroups(caller.groups)) {
      return;
    }
    changed_user_ = true;
    setfsuid(caller.uid);
    // That leaves some powers, such as the one to pass a quota.
    __user_cap_data_struct none[] = {powers_before_[0], powers_before_[1]};
    none[0].effective = none[1].effective = 0;
    if (static_cast<uid_t>(setfsuid(-1)) != caller.uid || !CallWithPowers(SYS_capset, none)) return;
  }
  status_ = Nfsstat4::kOk;
}

Impersonation::~Impersonation() {
  const int error = errno;
  if (changed_user_) {
    setfsuid(0);
    CallWithPowers(SYS_capset, powers_before_);
    SetThreadGroups(groups_before_);
  }
  if (changed_group_) setfsgid(group_before_);
  errno = error;
}

}  // namespace nfsxdr::internal::serving
