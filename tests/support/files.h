// Local files for tests of programs that copy them.
#ifndef TESTS_SUPPORT_FILES_H_
#define TESTS_SUPPORT_FILES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace nfsxdr::testing {

// Removed, with all in it, with this object.
class TempDirectory {
 public:
  TempDirectory();
  TempDirectory(const TempDirectory&) = delete;
  TempDirectory& operator=(const TempDirectory&) = delete;
  ~TempDirectory();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  // Sorted, hidden ones too.
  std::vector<std::string> Names() const;

 private:
  std::string path_;
};

// Creates the file if need be. Aborts on failure.
void WriteFileAt(const std::string& path, uint64_t offset, std::string_view data);

// Reads only where one of them has data, so a huge sparse file is quick.
bool SameContents(const std::string& path, const std::string& other_path);

// How much of the file SEEK_DATA and SEEK_HOLE take for data.
uint64_t DataBytes(const std::string& path);

}  // namespace nfsxdr::testing

#endif  // TESTS_SUPPORT_FILES_H_
