// DataServer: reads, writes and commits on one pNFS data server, by NFSv3 or in a session.
#ifndef NFSXDR_REMOTE_INTERNAL_PNFS_DATA_SERVER_H_
#define NFSXDR_REMOTE_INTERNAL_PNFS_DATA_SERVER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/remote/internal/channel.h"
#include "nfsxdr/remote/internal/task.h"
#include "nfsxdr/rpc/universal_address.h"
#include "nfsxdr/session/sparse_reader.h"

namespace nfsxdr::internal::remote {

class DataServer;

// Whom a flexible files layout has the client call as.
struct LayoutUser {
  // The result borrows `storage`.
  OpaqueAuth Credential(CredentialStorage& storage) const;
  bool operator==(const LayoutUser&) const = default;

  uint32_t uid = 0;
  uint32_t gid = 0;
};

// A file on a data server.
struct DataFile {
  // A files layout uses the open's stateid, with a seqid of zero (RFC 5661 §13.9.1).
  Stateid4 StateidFor(const ClientFile& open) const {
    return stateid.value_or(Stateid4{.other = open.stateid().other});
  }

  std::shared_ptr<DataServer> server{};
  Deviceid4 device{};
  NfsFh4 handle{};
  std::optional<Stateid4> stateid{};
  LayoutUser user{};  // for NFSv3, where it goes with each call
  uint32_t max_read = UINT32_MAX;
  uint32_t max_write = UINT32_MAX;
  bool may_have_read_plus = true;
};

struct DataRead {
  uint64_t offset = 0;  // in the data file
  std::span<std::byte> memory{};
  bool read_plus = true;
  bool fills_holes = true;

  // The outcome. The count is short only where the data file ends.
  size_t count = 0;
  std::vector<FileRange> holes{};  // that were not filled
};

struct DataWritten {
  uint32_t count = 0;
  std::optional<Verifier4> verifier{};  // unless the bytes are stable
};

class DataServer {
 public:
  // The most calls in flight.
  static constexpr uint32_t kSlots = 16;

  explicit DataServer(std::vector<SocketAddress> addresses) : addresses(std::move(addresses)) {}
  virtual ~DataServer() = default;

  virtual Channel& channel() = 0;
  // Null for NFSv3.
  virtual const ClientSession* session() const { return nullptr; }

  // Makes as many calls as it takes, and counts them in `stats`.
  virtual Task<ClientError> Read(const DataFile& file, const ClientFile& open, DataRead& read,
                                 ReadStats& stats) = 0;
  // Makes one call, for a first part of `data`.
  virtual Task<ClientOr<DataWritten>> Write(const DataFile& file, const ClientFile& open,
                                            uint64_t offset, Bytes data, StableHow4 how) = 0;
  virtual Task<ClientOr<Verifier4>> Commit(const DataFile& file) = 0;

  // Its first address, such as "192.0.2.7:2049".
  std::string name() const;

  const std::vector<SocketAddress> addresses;
  ClientTime down_until{};
  ClientError why_down;
};

std::unique_ptr<DataServer> MakeNfs3Server(std::vector<SocketAddress> addresses, uint32_t io_size);
std::unique_ptr<DataServer> MakeNfs4Server(std::vector<SocketAddress> addresses,
                                           const ClientOptions& options);

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_PNFS_DATA_SERVER_H_
