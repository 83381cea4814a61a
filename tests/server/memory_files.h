// A FileSystem in memory that knows no rule, so that tests show the library's. It is for one thread
// at a time, unless nothing changes.
#ifndef TESTS_SERVER_MEMORY_FILES_H_
#define TESTS_SERVER_MEMORY_FILES_H_

#include <algorithm>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "nfsxdr/server/file_system.h"

namespace nfsxdr::server {

class MemoryFiles : public FileSystem {
 public:
  struct File {
    FileStat stat;
    std::string bytes{};
    uint64_t parent = 1;
    std::map<std::string, uint64_t> names{};
  };

  MemoryFiles() { files[1] = {{.id = {1}, .type = FileType::kDirectory, .mode = 0777}}; }

  File& Add(const std::string& name, const std::string& bytes, uint64_t directory = 1) {
    const uint64_t number = ++last_number_;
    files[directory].names[name] = number;
    return files[number] = {{.id = {number}, .size = bytes.size(), .mode = 0666}, bytes, directory};
  }

  void Stat(const Caller& /*caller*/, FileId file, Done<FileStat> done) override {
    if (!files.contains(file.number)) return done.Fail(ESTALE);
    Answer(std::move(done), files.at(file.number).stat);
  }
  void Lookup(const Caller& caller, FileId directory, const std::string& name,
              Done<FileStat> done) override {
    const auto& names = files.at(directory.number).names;
    if (!names.contains(name)) return done.Fail(ENOENT);
    Stat(caller, {names.at(name)}, std::move(done));
  }
  void Parent(const Caller& caller, FileId directory, Done<FileStat> done) override {
    Stat(caller, {files.at(directory.number).parent}, std::move(done));
  }
  void List(const Caller& /*caller*/, FileId directory, Listing& listing, Done<> done) override {
    uint64_t position = 0;
    for (const auto& [name, number] : files.at(directory.number).names) {
      ++position;
      if (position > listing.after() && !listing.Add(name, position, files.at(number).stat)) break;
    }
    Answer(std::move(done));
  }
  void Read(const Caller& /*caller*/, FileId file, uint64_t offset, std::span<std::byte> into,
            Done<size_t> done) override {
    Answer(std::move(done), Bytes(files[file.number].bytes).Slice(offset).CopyTo(into));
  }
  void Write(const Caller& /*caller*/, FileId file, uint64_t offset,
             std::span<const std::byte> data, Done<size_t> done) override {
    if (offset + data.size() > 4 << 20) return done.Fail(EFBIG);
    File& target = files[file.number];
    target.bytes.resize(target.stat.size = std::max(target.stat.size, offset + data.size()));
    std::memcpy(&target.bytes[offset], data.data(), data.size());
    Answer(std::move(done), data.size());
  }
  void Sync(const Caller& /*caller*/, FileId file, bool /*data_only*/, Done<> done) override {
    synced.push_back(file.number);
    sync_error != 0 ? done.Fail(sync_error) : Answer(std::move(done));
  }
  void SetStat(const Caller& /*caller*/, FileId file, const StatChanges& changes,
               Done<> done) override {
    if (changes.size > 4U << 20) return done.Fail(EFBIG);
    FileStat& stat = files[file.number].stat;
    stat.mode = changes.mode.value_or(stat.mode);
    stat.owner = changes.owner.value_or(stat.owner);
    files[file.number].bytes.resize(stat.size = changes.size.value_or(stat.size));
    Answer(std::move(done));
  }
  void Create(const Caller& /*caller*/, FileId directory, const std::string& name,
              const NewFile& file, Done<FileStat> done) override {
    if (files.at(directory.number).names.contains(name)) return done.Fail(EEXIST);
    FileStat& stat = Add(name, "", directory.number).stat;
    stat = {stat.id, file.type, 0, file.mode, file.owner, file.group};
    Answer(std::move(done), stat);
  }
  void Remove(const Caller& /*caller*/, FileId directory, const std::string& name,
              Done<> done) override {
    files.at(directory.number).names.erase(name);
    Answer(std::move(done));
  }
  void Rename(const Caller& /*caller*/, FileId from, const std::string& old_name, FileId to,
              const std::string& new_name, Done<> done) override {
    const uint64_t number = files.at(from.number).names.extract(old_name).mapped();
    files.at(to.number).names[new_name] = number;
    files.at(number).parent = to.number;
    Answer(std::move(done));
  }
  void Forget(FileId file) override { files.erase(file.number); }

  // Gives the `index`th of the answers that are held back.
  void Release(size_t index = 0) {
    const std::function<void()> answer = std::move(held.at(index));
    held.erase(held.begin() + static_cast<ptrdiff_t>(index));
    answer();
  }

  std::map<uint64_t, File> files;
  std::vector<uint64_t> synced;
  int sync_error = 0;
  bool holds_answers = false;
  std::deque<std::function<void()>> held;

 protected:
  template <class Result>
  void Answer(Done<Result> done, const auto&... result) {
    if (!holds_answers) return done(result...);
    held.push_back([done = std::make_shared<Done<Result>>(std::move(done)), result...] {
      (*done)(result...);
    });
  }

 private:
  uint64_t last_number_ = 1;
};

}  // namespace nfsxdr::server

#endif  // TESTS_SERVER_MEMORY_FILES_H_
