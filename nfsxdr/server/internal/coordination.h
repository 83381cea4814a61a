// Where the calls of one server meet: turns at changing names, shared syncs, and open files. All
// are thread-safe, and none blocks.
#ifndef NFSXDR_SERVER_INTERNAL_COORDINATION_H_
#define NFSXDR_SERVER_INTERNAL_COORDINATION_H_

#include <cstddef>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "nfsxdr/server/file_system.h"

namespace nfsxdr::internal::serving {

// A lock whose waiters hold no thread.
class Turns {
 public:
  struct Release {
    void operator()(Turns* turns) const;
  };
  using Held = std::unique_ptr<Turns, Release>;

  void Take(Done<Held> done);

 private:
  std::mutex mutex_;
  bool taken_ = false;
  std::deque<Done<Held>> waiting_;
};

// Calls that want a file synced form a round, whose first leads it and makes one sync for all. Only
// a sync that starts after a call has joined covers that call, and a file has one running at most.
class SyncRounds {
 public:
  // From the start of a sync to its end, which the destructor tells the followers of.
  class Round {
   public:
    Round(SyncRounds& rounds, FileId file);
    Round(const Round&) = delete;
    Round& operator=(const Round&) = delete;
    ~Round();

    bool data_only = false;
    Nfsstat4 status = Nfsstat4::kIo;

   private:
    SyncRounds& rounds_;
    FileId file_;
    std::vector<Done<>> followers_;
  };

  // Returns whether the caller leads: then `done` says when to make the Round. For a follower it
  // gives the sync's result.
  bool Join(FileId file, bool data_only, Done<> done);

 private:
  struct File {
    bool running = false;
    bool has_leader = false;
    bool data_only = true;
    std::optional<Done<>> leader{};  // while it waits for the running round
    std::vector<Done<>> followers{};
  };

  std::mutex mutex_;
  std::map<FileId, File> files_;
};

// Has the storage forget a file once it has neither a name nor an open.
class OpenCounts {
 public:
  explicit OpenCounts(FileSystem& files) : files_(files) {}

  // An open, until it is destroyed.
  class Hold {
   public:
    Hold(OpenCounts& counts, FileId file);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    std::shared_ptr<void> of_storage;
    std::optional<uint32_t> writer;  // the user, if it is for writing

   private:
    OpenCounts& counts_;
    FileId file_;
  };

  void LostLastName(FileId file);

 private:
  struct Count {
    size_t opens = 0;
    bool is_nameless = false;
  };

  FileSystem& files_;
  std::mutex mutex_;
  std::map<FileId, Count> counts_;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_INTERNAL_COORDINATION_H_
