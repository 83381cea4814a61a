// InodeTable: what the server remembers of files. When it is full, it forgets at random.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_INODE_TABLE_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_INODE_TABLE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

namespace nfsxdr::internal::serving {

enum class IfAbsent : uint8_t { kSkip, kAddIfRoom, kAdd };

// Thread-safe. It is in shards, so that threads seldom meet.
template <class Value>
class InodeTable {
 public:
  // Calls `use(Value&)` under the shard's lock.
  template <class Use>
  void With(uint64_t key, IfAbsent if_absent, Use use) {
    auto& [mutex, values] = shards_[key % shards_.size()];
    const std::lock_guard lock(mutex);
    if (const auto found = values.find(key); found != values.end()) return use(found->second);
    if (if_absent == IfAbsent::kSkip) return;
    if (values.size() == kShardSize) {
      if (if_absent == IfAbsent::kAddIfRoom) return;
      // Any will do, but begin() tends to be the newest.
      size_t bucket = key % values.bucket_count();
      while (values.bucket_size(bucket) == 0) bucket = (bucket + 1) % values.bucket_count();
      values.erase(uint64_t{values.begin(bucket)->first});
    }
    use(values[key]);
  }

  std::optional<Value> Get(uint64_t key) {
    std::optional<Value> copy;
    With(key, IfAbsent::kSkip, [&](const Value& value) { copy = value; });
    return copy;
  }
  void Set(uint64_t key, Value value, IfAbsent if_absent = IfAbsent::kAdd) {
    With(key, if_absent, [&](Value& stored) { stored = std::move(value); });
  }

 private:
  static constexpr size_t kShardSize = 4096;
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<uint64_t, Value> values;
  };

  std::array<Shard, 61> shards_;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_INODE_TABLE_H_
