// WriteHistory: holds reads, sizes and change attributes to the changes in recorded traffic.
//
// Anyone who is not in the traffic may write at any time, and only the change attribute shows it.
// So a change is tied to that attribute by a GETATTR in its own COMPOUND, and counts as proof for
// as long as later GETATTRs give the same value. What came before it stays proof only if the
// COMPOUND also began with such a GETATTR. The rest is remembered too, but accuses nobody.
//
// A COMPOUND is not atomic, so a stranger may slip in before its GETATTR. Suspicions allows for
// that.

#ifndef NFSXDR_CHECK_WRITES_WRITE_HISTORY_H_
#define NFSXDR_CHECK_WRITES_WRITE_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "nfsxdr/check/file_trail.h"
#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/read_rules.h"
#include "nfsxdr/check/writes/change.h"
#include "nfsxdr/check/writes/known_bytes.h"
#include "nfsxdr/check/writes/occasion.h"
#include "nfsxdr/check/writes/suspicions.h"
#include "nfsxdr/check/writes/verifier_trail.h"

namespace nfsxdr::check {

// Who may change the files.
enum class Writers {
  kAnyone,
  kOnlyTheTraffic,
  kModelled,  // likewise, and another part judges bytes, sizes and change attributes
};

class WriteHistory {
 public:
  // Beyond these, all files are forgotten; all their bytes; and those of one file.
  static constexpr size_t kMaxFiles = 16384;
  static constexpr size_t kMaxMemory = 64 << 20;
  static constexpr size_t kMaxRuns = 8192;
  // A call during which more changes are answered is not judged.
  static constexpr size_t kMaxRecent = 256;
  // The bytes of a longer COPY or CLONE are not followed.
  static constexpr uint64_t kMaxCopy = 2 << 20;

  // Borrows `findings`.
  WriteHistory(Writers writers, Findings& findings)
      : writers_(writers),
        findings_(findings),
        suspicions_(writers == Writers::kAnyone, findings) {}

  // Takes each operation that may have run, with its current and its saved file.
  void Note(const NfsArgop4& operation, const FileKey& file, const FileKey& saved,
            Occasion occasion);
  // Follows Note() for a read or SEEK whose form is right.
  void Claimed(const FileKey& key, const Claim& claim, const Occasion& occasion);
  // Any file may have changed, in any way.
  void MissChange(Moment when);
  // Some calls are not in the traffic. They were sent before `when`.
  void MissCalls(Moment when);

  // Records what had to wait for the end of the traffic.
  void Finish() { suspicions_.Finish(); }

 private:
  // What a GETATTR gave.
  struct Sight {
    uint64_t change = 0;
    Moment when;
    bool was_calm = false;
  };
  // A change that cannot have left the file as it was.
  struct Move {
    uint64_t change_before = 0;
    uint64_t link = 0;
  };
  // What is known of a file's content.
  struct Content {
    KnownBytes bytes;
    uint64_t least_size = 0;
    uint64_t most_size = UINT64_MAX;
    bool size_is_news = false;  // It follows from the last change, and no GETATTR has given it.
    // Bytes of this version and later are proof. They were written from `proof_since` on.
    uint64_t proof_version = 0;
    uint64_t proof_since = 0;
    uint64_t tied_serial = 0;    // of the last COMPOUND that changed the file or showed it
    std::optional<Sight> sight;  // since the last change
    std::optional<Move> move;
  };
  struct File {
    std::string handle;
    std::string server;
    Content content;
    VerifierTrail verifiers;
    uint64_t version = 0;
    uint64_t misses_seen = 0;
    uint64_t touched = 0;  // when an operation last may have moved only its change attribute
    std::optional<Moment> last_change;
    NfsOpnum4 last_opcode{};
    std::optional<Moment> found_shared;
    bool is_delegated = false;
    bool changes_by_itself = false;
  };
  struct Recent {
    size_t handle_hash = 0;
    FileRange range;
    Moment when;
  };

  bool trusts_traffic() const { return writers_ != Writers::kAnyone; }
  // Null if the file is known only by a path.
  File* Find(const FileKey& key);
  void Forget(File& file);
  // Says why not, if the file's content cannot be judged.
  const char* ObstacleFor(const File& file) const;
  // Whether no other call was changing that range meanwhile.
  bool IsCalm(const File& file, const Moment& when, FileRange range = {0, UINT64_MAX}) const;
  void NoteSigns(const NfsArgop4& operation, const FileKey& key, const OpResult& result);
  void FoundDataServers();
  void Heed(VerifierTrail::News news, File& file);
  void Changed(const FileKey& key, const FileKey& saved, Change change, const Occasion& occasion);
  std::optional<std::vector<std::byte>> BytesToCopy(const FileKey& source, const Change& change,
                                                    const Moment& when);
  void Apply(const Change& change, File& file, const Occasion& occasion);
  void Told(const FileKey& key, const Fattr4& attributes, const Occasion& occasion);
  bool ShowsStranger(const File& file, std::optional<uint64_t> size, uint64_t change,
                     const Moment& when) const;
  void JudgeSize(uint64_t size, std::optional<uint64_t> change, File& file,
                 const Occasion& occasion);
  void Suspect(const Fault& fault, const File& file, bool has_proof, std::optional<uint64_t> change,
               const Occasion& occasion);

  const Writers writers_;
  Findings& findings_;
  Suspicions suspicions_;
  std::map<std::string, File> files_;  // by handle, since one server may have several addresses
  size_t memory_ = 0;
  std::deque<Recent> recent_;
  uint64_t clock_ = 0;
  uint64_t settled_ = 0;  // when the last change that is not in `recent_` was answered
  uint64_t touched_ = 0;  // the same for those that may move any file's change attribute
  uint64_t last_change_told_ = 0;
  uint64_t misses_ = 0;
  uint64_t restarts_ = 0;
  bool has_data_servers_ = false;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_WRITES_WRITE_HISTORY_H_
