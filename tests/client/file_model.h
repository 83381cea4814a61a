// FileModel: what a file may hold, given when each write to it began and ended.
#ifndef TESTS_CLIENT_FILE_MODEL_H_
#define TESTS_CLIENT_FILE_MODEL_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "nfsxdr/nfs4/file_range.h"

namespace nfsxdr::testing {

class FileModel {
 public:
  // Times are from Now(), which never gives the same one twice.
  struct Write {
    uint64_t end() const { return offset + data.size(); }

    uint64_t offset = 0;
    std::string data;
    uint64_t began = 0;
    uint64_t ended = UINT64_MAX;  // after which it must change nothing
    bool acknowledged = false;
  };

  explicit FileModel(std::string contents);

  uint64_t Now() { return ++clock_; }
  Write& Begin(uint64_t offset, std::string data);

  // Judges what a read of `range` got, which began at `began`. Returns a complaint, or nothing.
  std::string CheckRead(FileRange range, std::string_view got, uint64_t began) const;

 private:
  bool MayHold(uint64_t offset, std::string_view got, uint64_t began) const;

  uint64_t clock_ = 0;
  std::deque<Write> writes_;
};

}  // namespace nfsxdr::testing

#endif  // TESTS_CLIENT_FILE_MODEL_H_
