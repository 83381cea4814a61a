// Journal: copies of the writes to one file that the server has taken, but may still lose.
#ifndef NFSXDR_REMOTE_INTERNAL_JOURNAL_H_
#define NFSXDR_REMOTE_INTERNAL_JOURNAL_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::internal::remote {

struct OpenFile;

// The memory for those copies, of all files. It is kept for reuse, since fresh pages are slow.
class CopyPool {
 public:
  using Copy = std::shared_ptr<std::byte[]>;

  explicit CopyPool(uint64_t limit) : limit_(limit) {}

  // There is always room for one.
  bool HasRoom(size_t size) const { return used_ == 0 || used_ + Cost(size) <= limit_; }
  Copy Make(const Bytes& data);
  uint64_t limit() const { return limit_; }
  static size_t Cost(size_t size);

 private:
  uint64_t limit_;
  uint64_t used_ = 0;
  uint64_t idle_bytes_ = 0;
  std::map<size_t, std::vector<std::unique_ptr<std::byte[]>>> idle_;  // by cost
};

// No two entries overlap: a write takes the place of what it replaced. So they may be written again
// in any order.
class Journal {
 public:
  struct Entry {
    uint64_t end() const { return offset + data.size(); }
    FileRange range() const { return {offset, data.size()}; }
    Entry Part(uint64_t from, uint64_t to) const;

    uint64_t offset = 0;
    Bytes data;  // within `copy`
    CopyPool::Copy copy;
    OpenFile* through = nullptr;
    std::optional<Verifier4> verifier;  // none if a data server has lost it
    uint64_t serial = 0;
  };

  // `entry` was acknowledged in the session of this number.
  void Add(Entry entry, uint64_t session);
  void Remove(FileRange range);
  template <class Which>
  bool RemoveIf(Which which) {
    return std::erase_if(entries_, [&](const auto& each) { return which(each.second); }) != 0;
  }

  bool empty() const { return entries_.empty(); }
  bool Overlaps(FileRange range) const;
  const std::map<uint64_t, Entry>& entries() const { return entries_; }
  uint64_t last_serial() const { return last_serial_; }

  // The verifier of every entry since the journal was last empty, if they all had the same.
  std::optional<Verifier4> verifier() const { return verifier_; }
  // A COMMIT has been answered with `verifier`, in this session.
  void Saw(const std::optional<Verifier4>& verifier, uint64_t session);
  // Whether the server may have lost an entry.
  bool IsSuspect(uint64_t session) const { return !empty() && (!verifier_ || session != session_); }

 private:
  std::map<uint64_t, Entry> entries_;  // by end
  uint64_t last_serial_ = 0;
  std::optional<Verifier4> verifier_;
  uint64_t session_ = 0;  // the latest in which the server had `verifier_`
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_JOURNAL_H_
