// Where a file's bytes live, as a FileSystem tells it. The library makes pNFS layouts of that.
#ifndef NFSXDR_SERVER_PLACEMENT_H_
#define NFSXDR_SERVER_PLACEMENT_H_

#include <cstdint>
#include <ctime>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "nfsxdr/nfsxdr.h"

namespace nfsxdr {

// Asks a client for a layout or delegation back, and returns at once. Call it on any thread, under
// any lock, as often and as late as you like. What you gave for it is destroyed once it is back,
// on any thread, and its destructor must not call the server.
using Recall = std::function<void()>;

// The kinds of layout that a FileSystem can give.
enum class LayoutKind : uint8_t {
  kNone,           // all I/O goes through this server
  kFiles,          // one mirror, on NFSv4.1 or 4.2 servers that take this server's stateids
  kFlexibleFiles,  // any mirrors, on any NFSv3 or NFSv4 servers
};

// A server that clients read from and write to directly.
struct DataServer {
  // As clients see it, such as "10.0.0.1:2049" or "[fd00::1]:2049". Up to 8 ways to the one server.
  std::vector<std::string> addresses{};
  uint32_t version = 4;            // for flexible files: of NFS, 3 or 4
  uint32_t minor_version = 2;      // for flexible files on version 4
  uint32_t max_io_size = 1 << 20;  // for flexible files: of one read or write
};

// A file on a data server. It holds its stripes at the offsets that they have in the whole file.
struct DataFile {
  DataServer server{};  // where it is
  // Its filehandle there. Leave it empty for a server of this same storage that has
  // ServerOptions::is_data_server, and set Placement::pass.
  std::string handle{};
  uint32_t user = 0;   // for flexible files: who clients say that they are
  uint32_t group = 0;  // likewise
};

// What FileSystem::Locate() is asked.
struct PlacementRequest {
  FileRange range{};      // what the client would like; the answer must hold its first byte
  bool to_write = false;  // false if it will only read
  Recall recall{};        // for when the answer is to stop being true
};

// Where a range of a file lives.
struct Placement {
  FileRange range = {0, UINT64_MAX};  // by default the whole file, however it grows
  uint32_t stripe_unit = 1 << 20;     // a multiple of 64; stripe n is in data file n % their count
  // Each mirror is a whole copy, and has as many data files as the others: 256 at most in all.
  std::vector<std::vector<DataFile>> mirrors{};
  // 1 to 64 bytes that clients show to data servers, for FileSystem::CheckPass() there.
  std::string pass{};
  // Is destroyed when the layout is returned or revoked: then shut the client out of the data
  // files.
  std::shared_ptr<void> held{};
};

// What a client says that it has written to data servers, and made stable there.
struct PlacedWrites {
  uint64_t end = 0;                    // make the file at least this long, and never shorter
  std::optional<timespec> modified{};  // the client's idea of mtime
};

// What a client says went wrong at a data server.
struct DataServerFailure {
  std::vector<std::string> addresses{};  // of the DataServer; for a files layout, of all stripes
  FileRange range{};                     // of the file
  NfsOpnum4 operation{};                 // such as kWrite, after which that mirror is behind
  Nfsstat4 status{};                     // kNxio if it could not be reached
};

}  // namespace nfsxdr

#endif  // NFSXDR_SERVER_PLACEMENT_H_
