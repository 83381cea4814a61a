// Impersonation: has the kernel treat this thread, and no other, as a caller.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_IMPERSONATION_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_IMPERSONATION_H_

#include <linux/capability.h>
#include <sys/types.h>

#include <vector>

#include "nfsxdr/server/file_types.h"

namespace nfsxdr::internal::serving {

class Impersonation {
 public:
  // Does nothing unless it is `wanted`, for which the process must be root's.
  Impersonation(const Caller& caller, bool wanted);
  Impersonation(const Impersonation&) = delete;
  Impersonation& operator=(const Impersonation&) = delete;
  ~Impersonation();

  // kAccess if the thread could not become the caller, as for an id that a container lacks.
  Nfsstat4 status() const { return status_; }

 private:
  Nfsstat4 status_ = Nfsstat4::kOk;
  bool changed_group_ = false;
  bool changed_user_ = false;
  gid_t group_before_ = 0;
  std::vector<gid_t> groups_before_;
  __user_cap_data_struct powers_before_[2] = {};
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_IMPERSONATION_H_
