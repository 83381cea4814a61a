// Client: one client's lease, opens and descriptors. Its lock is the only one, besides its
// session's, that reading and writing take.
#ifndef EXAMPLES_SERVER_CLIENT_H_
#define EXAMPLES_SERVER_CLIENT_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "examples/server/open_file.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr::server {

// Thread-safe.
class Client {
 public:
  explicit Client(Clientid4 id) : id_(id) {}

  Clientid4 id() const { return id_; }
  void RenewLease() { idle_seconds_.store(0, std::memory_order_relaxed); }
  uint32_t idle_seconds() const { return idle_seconds_; }
  // Call it once a second. Closes files that are neither open nor in use.
  void Tick();
  // False if it was complete already.
  bool CompleteReclaim() { return !reclaim_complete_.exchange(true); }

  // Null if the client holds no descriptor for the file.
  OpenFilePtr HeldFile(FileId id);
  // Keeps a descriptor for a while, if there is room, for I/O that no OPEN preceded.
  void Hold(const OpenFilePtr& file);

  bool CanOpenMore();
  bool HasOpens();
  // A second open by the same owner widens the first.
  Stateid4 Open(const OpenFilePtr& file, std::string owner, uint32_t access);
  Nfsstat4 Downgrade(FileId id, Stateid4& stateid, uint32_t access);
  Nfsstat4 Close(FileId id, const Stateid4& stateid);
  void CloseAll();

  // Whether `stateid` stands for an open of the file that allows all of `access`.
  Nfsstat4 Check(FileId id, const Stateid4& stateid, uint32_t access);
  // The same for any file.
  Nfsstat4 Test(const Stateid4& stateid);

 private:
  struct OpenState {
    Stateid4 stateid;
    std::string owner;
    uint32_t access = 0;
  };
  struct Held {
    OpenFilePtr file;
    std::vector<OpenState> opens;
    uint32_t idle_seconds = 0;
  };

  Held& HoldLocked(const OpenFilePtr& file);
  Nfsstat4 FindLocked(FileId id, const Stateid4& stateid, OpenState*& open);

  const Clientid4 id_;
  std::atomic<uint32_t> idle_seconds_ = 0;
  std::atomic<bool> reclaim_complete_ = false;

  std::mutex mutex_;
  std::map<FileId, Held> files_;
  size_t open_count_ = 0;
  uint32_t opens_made_ = 0;
};

}  // namespace nfsxdr::server

#endif  // EXAMPLES_SERVER_CLIENT_H_
