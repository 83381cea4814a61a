// Suspicions: replies that disagree with what was written, while more traffic may yet excuse them.

#ifndef NFSXDR_CHECK_WRITES_SUSPICIONS_H_
#define NFSXDR_CHECK_WRITES_SUSPICIONS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/check/file_history.h"
#include "nfsxdr/check/findings.h"

namespace nfsxdr::check {

struct Suspicion {
  bool is_proved() const { return is_witnessed && !awaits_commit; }

  Finding finding;
  std::string file;
  // Any other change to the file from `since` until `last` excuses it.
  uint64_t since = 0;
  Moment last;
  // A later GETATTR that gives this change attribute shows that there was none.
  std::optional<uint64_t> change{};
  bool is_witnessed = false;
  bool awaits_commit = false;  // The server was still free to lose what was written.
  bool file_is_shared = false;
};

class Suspicions {
 public:
  // Beyond it, one that is proved is recorded at once, or else one is not judged.
  static constexpr size_t kMax = 256;

  // Each reply that is judged gives a stranger one more chance to have written within a COMPOUND.
  // So among this many that agree, it takes two that differ, for unrelated changes.
  static constexpr uint64_t kManyAgree = 8;

  // Borrows `findings`.
  Suspicions(bool may_have_strangers, Findings& findings)
      : may_have_strangers_(may_have_strangers), findings_(findings) {}

  void Add(Suspicion suspicion);
  // The file may have changed at that time. An empty name stands for any file.
  void Changed(const std::string& file, const Moment& when);
  // A GETATTR gave this change attribute. `has_moved` if the traffic does not explain it.
  void Told(const std::string& file, uint64_t change, bool has_moved, const Moment& when);
  void Committed(const std::string& file);
  void WritesMayBeLost(const std::string& file);
  // Whether someone who is not in the traffic is known to change the file.
  void SetShared(const std::string& file, bool is_shared);

  // Records those that are proved. Any other leaves the traffic without a verdict.
  void Finish();

 private:
  template <class Test>
  void Excuse(const std::string& file, Test test);

  bool MayBeChance(const Suspicion& suspicion) const;

  const bool may_have_strangers_;
  Findings& findings_;
  std::vector<Suspicion> held_;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_WRITES_SUSPICIONS_H_
