// ClientError: why a client's call or transfer failed. ClientOr<T>: a value, or such an error.
#ifndef NFSXDR_SESSION_CLIENT_ERROR_H_
#define NFSXDR_SESSION_CLIENT_ERROR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "nfsxdr/nfs4/compound_reply.h"
#include "nfsxdr/proto/nfs4.h"

namespace nfsxdr {

struct ClientError {
  enum class Kind : uint8_t {
    kNone,
    kRefused,     // the server answered with an error; `status` has it, unless it was RPC's
    kBadReply,    // a reply is malformed, or cannot be right
    kConnection,  // the server cannot be reached, or keeps silent
    kUncertain,   // the session was lost with the call under way: it may or may not have run
    kChanged,     // the file is shorter than it was
    kSource,      // the data that is to be written cannot be read
    kCancelled,
    kMisuse,  // an argument is wrong, or the object is in use
  };

  // The failure of an operation, or no error if it succeeded.
  static ClientError Of(const OpStatus& result);
  static ClientError Of(Nfsstat4 status);

  bool ok() const { return kind == Kind::kNone; }
  // The same error, with "`where`: " before its message. Control characters are escaped.
  ClientError Within(std::string_view where) const;

  Kind kind = Kind::kNone;
  // One line, such as "READ at offset 4096: NFS4ERR_IO".
  std::string message{};
  Nfsstat4 status = Nfsstat4::kOk;
};

template <class T>
class [[nodiscard]] ClientOr {
 public:
  ClientOr(T value) : value_(std::move(value)) {}            // NOLINT(*-explicit-*)
  ClientOr(ClientError error) : error_(std::move(error)) {}  // NOLINT(*-explicit-*)

  bool ok() const { return value_.has_value(); }
  const ClientError& error() const { return error_; }

  // Only if ok().
  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  std::optional<T> value_;
  ClientError error_;
};

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_ERROR_H_
