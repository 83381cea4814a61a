// FaultyFiles: a sparse file system in memory, into which one fault can be planted.
#ifndef TESTS_CHECK_FAULTY_FILES_H_
#define TESTS_CHECK_FAULTY_FILES_H_

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/server/file_system.h"

namespace nfsxdr::testing {

enum class StorageFault {
  kNone,
  kWritesOneByteOff,
  kDropsLastByteOfOddWrites,
  kStopsAtBlockEdge,
  kZeroesRestOfBlock,
  kSkipsWrittenZeros,
  kWrapsOffsetsAt32Bits,
  kWriteSetsSize,
  kTruncationKeepsTail,
  kTruncationCannotExtend,
  kPunchRoundsOutwards,
  kPunchLeavesEdges,
  kPunchExtends,
  kAllocateKeepsSize,
  kAllocateZeroes,
  kCloneIgnoresSourceOffset,
  kCallsPartlyFilledBlocksHoles,
  kReadsFromStaleCache,
  kChangeNeverMoves,
  kTruncationKeepsChange,
  kNamesKeepChange,
  kNewFileGetsOldBlocks,
  kNewFileGetsUsedId,
  kRenameKeepsOldName,
  kRenameKeepsTarget,
  kCutsLongNames,
  kFoldsCase,
  kListingSkipsAfterPause,
  kLinkIsNotCounted,
  kLargeWritesFail,
  kRestlessChangeAndEarlyEnd,
};

class FaultyFiles final : public FileSystem {
 public:
  using enum StorageFault;

  explicit FaultyFiles(StorageFault fault) : fault_(fault) {
    files_[1].stat = {.id = {1}, .type = FileType::kDirectory, .mode = 0777, .version = 1};
    files_[2].stat = {.id = {2}, .version = 1};
    files_[1].names["bystander"] = 2;
  }

  // Whether the top holds what it did at first, unchanged.
  bool IsAsFound() {
    const std::lock_guard lock(mutex_);
    return files_[1].names == Names{{"bystander", 2}} && files_[2].stat.version == 1;
  }

  void Stat(const Caller& /*caller*/, FileId file, Done<FileStat> done) override {
    const std::lock_guard lock(mutex_);
    files_.contains(file.number) ? done(StatOf(file.number)) : done.Fail(ESTALE);
  }
  void Lookup(const Caller& /*caller*/, FileId directory, const std::string& name,
              Done<FileStat> done) override {
    const std::lock_guard lock(mutex_);
    const Names& names = files_[directory.number].names;
    names.contains(Key(name)) ? done(StatOf(names.at(Key(name)))) : done.Fail(ENOENT);
  }
  void Parent(const Caller& /*caller*/, FileId directory, Done<FileStat> done) override {
    const std::lock_guard lock(mutex_);
    done(StatOf(files_[directory.number].parent));
  }
  void List(const Caller& /*caller*/, FileId directory, Listing& listing, Done<> done) override {
    const std::lock_guard lock(mutex_);
    const uint64_t after = listing.after() + (Has(kListingSkipsAfterPause) && listing.after() != 0);
    uint64_t position = 0;
    for (const auto& [name, number] : files_[directory.number].names) {
      ++position;
      if (position > after && !listing.Add(name, position, StatOf(number))) break;
    }
    done();
  }

  void Read(const Caller& /*caller*/, FileId id, uint64_t offset, std::span<std::byte> into,
            Done<size_t> done) override {
    const std::lock_guard lock(mutex_);
    File& file = files_[id.number];
    into = into.first(std::min<uint64_t>(into.size(), std::max(file.stat.size, offset) - offset));
    if (Has(kRestlessChangeAndEarlyEnd)) {
      Touch(file);
      into = into.first(std::min<uint64_t>(into.size(), 4 * kBlock));
    }
    if (Has(kReadsFromStaleCache) && file.cache.empty()) file.cache = file.blocks;
    Get(Has(kReadsFromStaleCache) ? file.cache : file.blocks, offset, into);
    done(into.size());
  }
  void FindHoles(const Caller& /*caller*/, FileId id, HoleList& holes, Done<> done) override {
    const std::lock_guard lock(mutex_);
    const File& file = files_[id.number];
    uint64_t start = 0;
    for (const auto& [number, block] : file.blocks) {
      if (Has(kCallsPartlyFilledBlocksHoles) && block[0] == std::byte{0}) continue;
      if (!holes.Add({start, number * kBlock - start})) return done();
      start = (number + 1) * kBlock;
    }
    holes.Add({start, std::max(file.stat.size, start) - start});
    done();
  }
  void Write(const Caller& /*caller*/, FileId id, uint64_t offset, std::span<const std::byte> data,
             Done<size_t> done) override {
    const std::lock_guard lock(mutex_);
    if (Has(kLargeWritesFail) && data.size() > 32 << 10) return done.Fail(EIO);
    File& file = files_[id.number];
    const uint64_t end = offset + data.size();
    size_t count = data.size();
    if (Has(kDropsLastByteOfOddWrites)) count -= count % 2;
    if (Has(kStopsAtBlockEdge)) count = std::min<uint64_t>(count, kBlock - offset % kBlock);
    if (Has(kSkipsWrittenZeros) && IsAllZero(data)) count = 0;
    if (Has(kZeroesRestOfBlock)) Erase(file, {end, -end % kBlock});
    const uint64_t at = Has(kWrapsOffsetsAt32Bits) ? static_cast<uint32_t>(offset) : offset;
    Put(file, at + Has(kWritesOneByteOff), data.first(count));
    file.stat.size = Has(kWriteSetsSize) ? end : std::max(file.stat.size, end);
    Touch(file);
    done(data.size());
  }
  void Sync(const Caller& /*caller*/, FileId /*file*/, bool /*data_only*/, Done<> done) override {
    done();
  }
  void SetStat(const Caller& /*caller*/, FileId id, const StatChanges& changes,
               Done<> done) override {
    const std::lock_guard lock(mutex_);
    File& file = files_[id.number];
    uint64_t size = changes.size.value_or(file.stat.size);
    if (Has(kTruncationCannotExtend)) size = std::min(size, file.stat.size);
    const uint64_t cut = size + (Has(kTruncationKeepsTail) ? -size % kBlock : 0);
    Erase(file, {cut, INT64_MAX - cut});
    file.stat.size = size;
    if (!Has(kTruncationKeepsChange)) Touch(file);
    done();
  }
  void Allocate(const Caller& /*caller*/, FileId id, FileRange range, Done<> done) override {
    const std::lock_guard lock(mutex_);
    File& file = files_[id.number];
    if (Has(kAllocateZeroes)) Erase(file, range);
    if (!Has(kAllocateKeepsSize)) file.stat.size = std::max(file.stat.size, range.end());
    Touch(file);
    done();
  }
  void Punch(const Caller& /*caller*/, FileId id, FileRange range, Done<> done) override {
    const std::lock_guard lock(mutex_);
    File& file = files_[id.number];
    if (Has(kPunchExtends)) file.stat.size = std::max(file.stat.size, range.end());
    if (Has(kPunchRoundsOutwards)) range.length += -range.end() % kBlock;
    if (Has(kPunchLeavesEdges)) range.length -= std::min(range.length, range.end() % kBlock);
    Erase(file, range);
    Touch(file);
    done();
  }
  void Clone(const Caller& /*caller*/, FileId from, FileRange range, FileId to, uint64_t offset,
             Done<> done) override {
    const std::lock_guard lock(mutex_);
    std::vector<std::byte> bytes(range.length);
    Get(files_[from.number].blocks, Has(kCloneIgnoresSourceOffset) ? 0 : range.offset, bytes);
    File& file = files_[to.number];
    Put(file, offset, bytes);
    file.stat.size = std::max(file.stat.size, offset + range.length);
    Touch(file);
    done();
  }

  void Create(const Caller& /*caller*/, FileId directory, const std::string& name,
              const NewFile& wanted, Done<FileStat> done) override {
    const std::lock_guard lock(mutex_);
    File& parent = files_[directory.number];
    if (parent.names.contains(Key(name))) return done.Fail(EEXIST);
    const bool is_regular = wanted.type == FileType::kRegular;
    const bool reuses = Has(kNewFileGetsUsedId) && is_regular && parent.names.size() == 2;
    const uint64_t number = reuses ? last_number_ : ++last_number_;
    File& file = files_[number];
    file.stat = {{number}, wanted.type, 0, wanted.mode, wanted.owner, wanted.group};
    file.stat.version = 1;
    file.parent = directory.number;
    if (Has(kNewFileGetsOldBlocks) && is_regular) file.blocks = freed_;
    parent.names[Key(name)] = number;
    TouchNames(parent);
    done(file.stat);
  }
  void Link(const Caller& /*caller*/, FileId id, FileId directory, const std::string& name,
            Done<> done) override {
    const std::lock_guard lock(mutex_);
    File& parent = files_[directory.number];
    if (!parent.names.try_emplace(Key(name), id.number).second) return done.Fail(EEXIST);
    if (!Has(kLinkIsNotCounted)) ++files_[id.number].stat.links;
    TouchNames(parent);
    done();
  }
  void Remove(const Caller& /*caller*/, FileId directory, const std::string& name,
              Done<> done) override {
    const std::lock_guard lock(mutex_);
    Unlink(files_[directory.number], name);
    done();
  }
  void Rename(const Caller& /*caller*/, FileId from, const std::string& old_name, FileId to,
              const std::string& new_name, Done<> done) override {
    const std::lock_guard lock(mutex_);
    File& source = files_[from.number];
    File& target = files_[to.number];
    const uint64_t number = source.names[Key(old_name)];
    if (!Has(kRenameKeepsOldName)) source.names.erase(Key(old_name));
    if (!Has(kRenameKeepsTarget)) Unlink(target, new_name);
    target.names.try_emplace(Key(new_name), number);
    files_[number].parent = to.number;
    TouchNames(source);
    TouchNames(target);
    done();
  }

 private:
  static constexpr uint64_t kBlock = 4096;
  using Names = std::map<std::string, uint64_t>;
  using Blocks = std::map<uint64_t, std::vector<std::byte>>;
  struct File {
    FileStat stat;
    Blocks blocks;
    Blocks cache;
    Names names;
    uint64_t parent = 1;
  };

  bool Has(StorageFault fault) const { return fault_ == fault; }
  FileStat StatOf(uint64_t number) { return files_[number].stat; }
  std::string Key(const std::string& name) const {
    if (Has(kFoldsCase) && name == "A") return "a";
    return name.substr(0, Has(kCutsLongNames) ? 254 : 255);
  }
  void Touch(File& file) const { file.stat.version += Has(kChangeNeverMoves) ? 0 : 1; }
  void TouchNames(File& directory) const {
    if (!Has(kNamesKeepChange)) Touch(directory);
  }
  void Unlink(File& directory, const std::string& name) {
    const auto entry = directory.names.extract(Key(name));
    if (entry.empty()) return;
    File& file = files_[entry.mapped()];
    if (--file.stat.links == 0 && !file.blocks.empty()) freed_ = file.blocks;
    TouchNames(directory);
  }

  static void Get(const Blocks& blocks, uint64_t offset, std::span<std::byte> into) {
    for (uint64_t done = 0, count = 0; done < into.size(); done += count) {
      const uint64_t at = offset + done;
      count = std::min(kBlock - at % kBlock, into.size() - done);
      const auto block = blocks.find(at / kBlock);
      std::memset(&into[done], 0, count);
      if (block != blocks.end()) std::memcpy(&into[done], &block->second[at % kBlock], count);
    }
  }
  static void Put(File& file, uint64_t offset, std::span<const std::byte> data) {
    for (uint64_t done = 0, count = 0; done < data.size(); done += count) {
      const uint64_t at = offset + done;
      count = std::min(kBlock - at % kBlock, data.size() - done);
      std::vector<std::byte>& block = file.blocks.try_emplace(at / kBlock, kBlock).first->second;
      std::memcpy(&block[at % kBlock], &data[done], count);
    }
  }
  static void Erase(File& file, FileRange range) {
    for (auto block = file.blocks.lower_bound(range.offset / kBlock);
         block != file.blocks.end() && block->first * kBlock < range.end();) {
      const uint64_t start = std::max(range.offset, block->first * kBlock);
      const uint64_t count = std::min(range.end(), (block->first + 1) * kBlock) - start;
      std::memset(&block->second[start % kBlock], 0, count);
      block = count == kBlock ? file.blocks.erase(block) : std::next(block);
    }
  }

  const StorageFault fault_;
  std::mutex mutex_;
  std::map<uint64_t, File> files_;
  Blocks freed_;
  uint64_t last_number_ = 2;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CHECK_FAULTY_FILES_H_
