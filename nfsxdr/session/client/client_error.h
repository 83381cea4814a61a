// ClientError: why a client's call or transfer failed. ClientOr<T>: a value, or such an error.
#ifndef NFSXDR_SESSION_CLIENT_CLIENT_ERROR_H_
#define NFSXDR_SESSION_CLIENT_CLIENT_ERROR_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "nfsxdr/nfs4/calling/compound_reply.h"
#include "nfsxdr/nfs4/calling/decode_reply.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/xdr/value_or.h"

namespace nfsxdr {

// Why a client's call or transfer failed; or nothing, if ok(). It borrows nothing.
struct ClientError {
  // What sort of failure it is.
  enum class Kind : uint8_t {
    kNone,        // no error
    kRefused,     // the server answered with an error; `status` has it, unless it was RPC's
    kBadReply,    // a reply is malformed, or cannot be right
    kConnection,  // the server cannot be reached, or keeps silent
    kUncertain,   // the session was lost with the call under way: it may or may not have run
    kChanged,     // the file changed while it was being read
    kSource,      // the data that is to be written cannot be read
    kCancelled,   // the caller stopped it
    kMisuse,      // an argument is wrong, or the object is in use
    kTimedOut,    // its deadline passed
    kLockLost,    // the file was locked, and the server has lost or revoked the lock
    kNoMemory,    // memory ran out
  };

  // The error for an operation's result: kBadReply if the reply is malformed, kRefused for an NFS
  // error, and else ok().
  static ClientError Of(const OpStatus& result);
  // The same for the outcome of ClientReply::Decode().
  static ClientError Of(const ReplyOutcome& outcome);
  // kRefused with this status; ok() for kOk.
  static ClientError Of(Nfsstat4 status);

  // Whether there is no error.
  bool ok() const { return kind == Kind::kNone; }
  // The nearest errno; 0 if ok(), and EIO if there is none.
  int ToErrno() const;
  // Returns the same error, with `where` and a colon before its message. `where` goes through
  // Printable().
  ClientError Within(std::string_view where) const;

  Kind kind = Kind::kNone;  // what sort of failure it is
  // One line, such as "READ at offset 4096: NFS4ERR_IO".
  std::string message{};
  Nfsstat4 status = Nfsstat4::kOk;  // the NFS error, if there was one
};

// A T, or the ClientError that kept one from being made.
template <class T>
using ClientOr = ValueOr<T, ClientError>;

}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_CLIENT_ERROR_H_
