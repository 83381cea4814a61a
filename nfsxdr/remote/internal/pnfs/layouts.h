// The layouts that a client holds: getting them, hearing of recalls, and giving them back.
//
// A file's layout goes back whole, whatever the cause: I/O through it ends, what was written
// through it is committed, and LAYOUTRETURN reports its errors. Only then is anything written
// through the metadata server in its place, so that the server can fence a data server first.
#ifndef NFSXDR_REMOTE_INTERNAL_PNFS_LAYOUTS_H_
#define NFSXDR_REMOTE_INTERNAL_PNFS_LAYOUTS_H_

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/remote/internal/journal.h"
#include "nfsxdr/remote/internal/pnfs/segment.h"

namespace nfsxdr::internal::remote {

class Compound;
class Engine;
struct OpenFile;
struct SharedFile;

// What one file has.
struct FileLayout {
  // A data file whose COMMIT must give `verifier`. Without a server it is the metadata server's.
  struct Receipt {
    DataFile file;
    Verifier4 verifier;
  };
  struct Failure {
    FileRange range;
    DeviceError4 error;
  };

  // Keeps the layout from being returned, while there is I/O through it.
  class Use {
   public:
    explicit Use(FileLayout& layout) : layout_(layout) { ++layout.users; }
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { --layout_.users; }

   private:
    FileLayout& layout_;
  };

  bool is_held() const { return stateid.has_value() || getting; }
  bool owes_return() const { return returning || !return_error.ok(); }
  ClientTime& rest_until(StepKind kind) { return rests_until[kind == StepKind::kWrite ? 1 : 0]; }
  // Keeps the newer of `given` and what it has.
  void Saw(const Stateid4& given);
  // One that is invalid, if the server has forgotten the client since it gave the layout.
  Stateid4 StateidIn(const ClientSession& session) const;

  Layouttype4 type{};
  Fsid4 file_system{};
  Clientid4 clientid = 0;
  std::optional<Stateid4> stateid;
  std::vector<SegmentPtr> segments;  // oldest first
  size_t users = 0;
  bool getting = false;
  Compound* layoutget = nullptr;  // while it is under way
  ClientError get_error;
  bool returning = false;
  std::vector<Failure> failures;  // for LAYOUTRETURN
  ClientError return_error;       // why the server has yet to hear of those

  // None is asked for until then, for reading and for writing. Each setback in a row doubles that.
  ClientTime rests_until[2] = {};
  uint32_t setbacks = 0;

  // What data servers have taken since the latest commit began. The journal's entries stay until it
  // has ended, and never overlap those of the file's own journal.
  Journal journal;
  std::vector<Receipt> receipts;
  std::vector<std::pair<SegmentPtr, Interval>> written;
  bool committing = false;
};

struct LayoutOptions {
  bool enabled = false;
  std::chrono::milliseconds patience = std::chrono::seconds(10);  // with a busy data server
  uint64_t small_file = 64 << 10;  // up to this size, a layout costs more than it saves
};

// What all files share.
class Layouts {
 public:
  Layouts(Engine& engine, const ClientSession& session, const LayoutOptions& options)
      : servers(session, options.patience), engine_(engine), session_(session), options_(options) {}

  // If false, no file has or will get a layout.
  bool may_apply() const {
    return options_.enabled &&
           ((session_.server_flags() & kExchgid4FlagUsePnfsMds) != 0 || granted != 0);
  }
  bool holds_any() const;
  bool is_returning() const { return returns_ != 0; }

  // Whether FindSegment() is worth awaiting, for I/O that ends at `end`.
  bool MayUse(const OpenFile& file, StepKind kind, uint64_t end) const;
  // Gives a segment that maps the start of `range`, or null if the metadata server is to be used.
  // It is good only until the caller next waits, unless that makes a FileLayout::Use first.
  Task<ClientOr<SegmentPtr>> FindSegment(std::shared_ptr<OpenFile> file, StepKind kind,
                                         FileRange range);

  // Notes that I/O on `failed` has failed. If the layout is of no more use, it begins to go back.
  void Failed(const std::shared_ptr<SharedFile>& file, const DataFile& failed, NfsOpnum4 operation,
              FileRange range, const ClientError& why);
  // As GiveBack(), after a failure: the next layout is not asked for at once.
  void GiveUp(const std::shared_ptr<SharedFile>& file, bool tells_server = true);
  // Begins to return the file's layout, if it has one. Without `tells_server` it is only forgotten.
  void GiveBack(const std::shared_ptr<SharedFile>& file, bool tells_server = true);
  // For a change through the metadata server, while the file's layout owes_return().
  Task<ClientError> FinishReturn(std::shared_ptr<SharedFile> file);

  Nfsstat4 OnCallback(const NfsCbArgop4& callback);
  // Call it after the session has received anything.
  void NoticeLosses() {
    if (losses_ != session_.state_losses()) LoseAll();
  }

  // A data server that has failed is not tried again for so long.
  static constexpr std::chrono::seconds kDownTime{60};

  ServerPool servers;
  uint64_t granted = 0;
  uint64_t recalls = 0;
  uint64_t failures = 0;
  std::string latest_failure;

 private:
  bool MayAsk(const OpenFile& file, StepKind kind, uint64_t end) const;
  void Rest(FileLayout& layout, std::chrono::milliseconds first) const;
  void Note(const ClientError& failure);
  Task<ClientOr<Layouttype4>> TypeFor(const OpenFile& file);
  Task<ClientError> Get(std::shared_ptr<OpenFile> file, StepKind kind, uint64_t offset);
  Task<ClientError> AddSegments(OpenFile& file, StepKind kind, uint64_t offset);
  Task<ClientOr<SegmentPtr>> MakeSegment(const Layout4& granted_segment);
  Task<ClientError> Report(std::shared_ptr<SharedFile> file, FileLayout::Failure failure);
  Task<ClientError> Return(std::shared_ptr<SharedFile> file, bool tells_server);
  Task<ClientError> SendReturn(SharedFile& file);
  Task<ClientError> ReturnInBulk(CbLayoutrecall4Args recall, NfsFh4 within);
  Nfsstat4 Recall(const CbLayoutrecall4Args& recall);
  std::vector<std::shared_ptr<SharedFile>> FilesWithLayouts() const;
  void LoseAll();

  Engine& engine_;
  const ClientSession& session_;
  LayoutOptions options_;
  // For each file system, the type to ask for, or zero.
  std::map<std::pair<uint64_t, uint64_t>, Layouttype4> types_;
  uint64_t losses_ = 0;
  size_t returns_ = 0;
  bool returns_in_bulk_ = false;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_PNFS_LAYOUTS_H_
