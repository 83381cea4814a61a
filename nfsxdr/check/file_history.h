// FileHistory: holds the reads in recorded traffic against what is known of their files.
//
// A file may change at any time, by the traffic or behind its back. So a read that disagrees with
// its file's size is a fault only between two GETATTRs with the same size and change attribute. And
// a local copy shows the file as it was at the end, so only the reads after its last change count.

#ifndef NFSXDR_CHECK_FILE_HISTORY_H_
#define NFSXDR_CHECK_FILE_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/check/file_trail.h"
#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/local_copy.h"
#include "nfsxdr/check/read_rules.h"
#include "nfsxdr/check/scorecard.h"

namespace nfsxdr::check {

// When an exchange took place, on a clock of the traffic's own.
struct Moment {
  // For an operation that was noted earlier than that of `later`: whether it surely ran earlier.
  bool Precedes(const Moment& later) const {
    return serial == later.serial || answered <= later.sent;
  }

  uint64_t serial = 0;
  uint64_t sent = 0;
  uint64_t answered = 0;
};

class FileHistory {
 public:
  static constexpr size_t kMaxFiles = 65536;
  // Findings that wait for a later GETATTR: of one file, and with those that wait for the end.
  static constexpr size_t kMaxSuspicions = 64;
  static constexpr size_t kMaxWaiting = 32768;

  // Borrows both. `copy` may be null.
  FileHistory(const LocalCopy* copy, Findings& findings) : copy_(copy), findings_(findings) {}

  // The file's content or size may have changed. An empty key stands for any file.
  void Changed(const FileKey& key, const Moment& when);
  // A path may now lead to another file.
  void NamesChanged(const Moment& when) { paths_.Add(when); }
  // Reads may now go to data servers, which hold only parts of a file.
  void Striped() { striped_ = true; }
  void Named(const FileKey& key);
  void Told(const FileKey& key, const Fattr4& attributes, const Moment& when);
  void Claimed(const FileKey& key, const Claim& claim, const Moment& when, const Scorecard& card);

  // Records what had to wait for the end of the traffic.
  void Finish();

 private:
  struct Changes {
    void Add(const Moment& when);

    uint64_t count = 0;
    uint64_t settled = 0;  // when the last of them was answered
  };
  struct Suspicion {
    Moment when;
    Finding finding;
  };
  // What is known of a file since it last changed.
  struct Version {
    std::optional<uint64_t> size;
    std::optional<uint64_t> change;
    Moment told;
    std::vector<Suspicion> suspicions;
    Findings against_size;
    Findings against_copy;
    uint64_t claims = 0;
    uint64_t unsized_claims = 0;
    uint64_t compared_claims = 0;
    int64_t likeness = 0;  // to the copy: sampled bytes that are equal, less those that are not
  };
  struct File {
    bool has_copys_name = false;
    bool was_read = false;
    uint64_t others_seen = 0;  // how many changes to any file `version` allows for
    uint64_t settled = 0;
    Version version;
  };

  // Null if there is no key, or no room.
  File* Find(const FileKey& key);
  void CatchUp(File& file, bool is_path);
  void EndVersion(File& file, bool is_copy);
  void Suspect(Version& version, const Claim& claim, const Moment& when, const Scorecard& card);
  void Compare(Version& version, const Claim& claim, const Scorecard& card);
  std::vector<File*> FilesLikeCopy();

  const LocalCopy* copy_;
  Findings& findings_;
  std::map<FileKey, File> files_;
  bool full_ = false;
  bool striped_ = false;
  size_t waiting_ = 0;
  Changes any_file_;
  Changes paths_;  // Any change may be one to a file that is known only by its path.
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_FILE_HISTORY_H_
