// Session: an NFSv4.1 or 4.2 session on one connection, with AUTH_SYS and no back channel.
#ifndef EXAMPLES_CLIENT_SESSION_H_
#define EXAMPLES_CLIENT_SESSION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "examples/client/connection.h"
#include "examples/common/status.h"
#include "nfsxdr/interop/status.h"
#include "nfsxdr/nfsxdr.h"

namespace nfsxdr::examples {

struct SessionOptions {
  std::string host;
  uint16_t port = 2049;
  // How long the server may keep silent.
  absl::Duration timeout = absl::Seconds(30);
  // The server may grant less of these two.
  uint32_t io_size = 1 << 20;
  uint32_t slots = 8;
  // For EXCHANGE_ID, such as kExchgid4FlagUsePnfsMds.
  uint32_t exchange_flags = 0;
};

// A reply whose RPC header and SEQUENCE have been read. It and all that is decoded from it last
// until the session's next Receive() or Call().
struct Reply {
  explicit Reply(const Decoder& past_header) : decoder(past_header), compound(decoder) {}

  Decoder decoder;
  CompoundReply compound;
  uint32_t slot = 0;
};

// What a successful operation returns: Getfh4Resok for Getfh4Args.
template <class Args>
using BodyOf = typename decltype(std::declval<CompoundReply>().Get(OpHandle<Args>()))::Ok;

class Session {
 public:
  // Adds the operations that follow SEQUENCE.
  using Build = absl::FunctionRef<absl::Status(CompoundClient&, Encoder&)>;

  // Speaks 4.2, or 4.1 if the server lacks that.
  static absl::StatusOr<std::unique_ptr<Session>> Open(const SessionOptions& options);
  // Ends the session and the client ID, unless the connection has failed.
  ~Session();

  // Runs SEQUENCE and `operations`, all of which must succeed, and tries again while the server
  // asks for that. Replies to earlier calls of Send() are dropped.
  //   ASSIGN_OR_RETURN(auto results, session.Call(Putrootfh4Args{}, Getfh4Args{}));
  //   NfsFh4 root = std::get<Getfh4Resok>(results).object;
  template <class... Args>
  absl::StatusOr<std::tuple<BodyOf<Args>...>> Call(const Args&... operations) {
    return Run(/*in_session=*/true, operations...);
  }

  // For several requests in flight. Each takes a slot that FreeSlot() gave, until its reply.
  std::optional<uint32_t> FreeSlot() const;
  uint32_t in_flight() const { return in_flight_; }
  absl::Status Send(uint32_t slot, Build build);
  // Whichever reply comes next. An operation's failure is no error here.
  absl::StatusOr<Reply*> Receive();

  Clientid4 clientid() const { return clientid_; }
  uint32_t minor_version() const { return minor_version_; }
  size_t slot_count() const { return slots_.size(); }
  // The most file data that a request and its reply have room for.
  uint32_t io_size() const { return io_size_; }
  // How long to keep trying a busy server. A grace period usually lasts 90 seconds.
  absl::Duration patience() const { return 4 * timeout_; }
  const Connection& connection() const { return connection_; }

 private:
  struct Slot {
    Sequenceid4 sequenceid = 1;
    std::optional<uint32_t> xid;  // while a request is in flight
  };

  Session(Connection connection, const SessionOptions& options);

  template <class... Args>
  absl::StatusOr<std::tuple<BodyOf<Args>...>> Run(bool in_session, const Args&... operations) {
    ASSIGN_OR_RETURN(Reply* const reply, Exchange(in_session, [&](CompoundClient& out, Encoder&) {
                       (out.Add(operations), ...);
                       return absl::OkStatus();
                     }));
    absl::Status status;
    uint32_t index = in_session ? 1 : 0;
    const auto take = [&]<class Op>(const Op&) {
      const auto result = reply->compound.Get(OpHandle<Op>{index++});
      status.Update(ToStatus(result));
      return result.ok() ? *result : BodyOf<Op>();
    };
    std::tuple<BodyOf<Args>...> bodies{take(operations)...};
    if (!status.ok()) return status;
    return bodies;
  }

  absl::Status Establish(const SessionOptions& options);
  absl::StatusOr<Reply*> Exchange(bool in_session, Build build);
  absl::Status SendCall(Build build);
  absl::StatusOr<uint32_t> ReceiveReply();
  absl::Status ReadSequence(uint32_t xid);
  absl::Status Break(absl::Status why);

  Connection connection_;
  absl::Duration timeout_;
  absl::Status broken_;
  CredentialStorage credential_storage_{};
  OpaqueAuth credential_;
  uint32_t last_xid_ = 0;
  uint32_t minor_version_ = 2;
  Clientid4 clientid_ = 0;
  std::optional<Sessionid4> id_;
  std::vector<Slot> slots_;
  uint32_t usable_slots_ = 0;
  uint32_t in_flight_ = 0;
  uint32_t io_size_;
  std::vector<std::byte> request_page_;
  std::optional<Reply> reply_;
};

}  // namespace nfsxdr::examples

#endif  // EXAMPLES_CLIENT_SESSION_H_
