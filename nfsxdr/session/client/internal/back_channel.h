// BackChannel: answers the server's callbacks (RFC 5661 §2.10.3.1, §20), and gives delegations
// back.
#ifndef NFSXDR_SESSION_CLIENT_INTERNAL_BACK_CHANNEL_H_
#define NFSXDR_SESSION_CLIENT_INTERNAL_BACK_CHANNEL_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/session/client/client_call.h"

namespace nfsxdr {

class ClientSession;

namespace internal {

// The call that this object itself makes is DELEGRETURN.
class BackChannel final : private ClientCall {
 public:
  using Record = std::vector<std::byte>;

  static constexpr ChannelAttrs4 kLimits = {.maxrequestsize = 4096,
                                            .maxresponsesize = 4096,
                                            .maxresponsesize_cached = 4096,
                                            .maxoperations = 8,
                                            .maxrequests = 4};

  explicit BackChannel(ClientSession& session) : session_(session) {}

  // CREATE_SESSION is about to be sent, and binds its connection.
  void Expect();
  // It has been answered.
  void Open(bool granted);
  bool granted() const { return granted_; }

  void Disconnected();
  // The server says that its callbacks do not get through.
  void PathIsDown() { must_bind_ = true; }
  bool must_bind() const { return granted_ && must_bind_ && !bind_xid_; }
  // BIND_CONN_TO_SESSION, which takes no slot and so waits for no other call.
  Record Bind(uint32_t xid);
  // Whether `xid` is that of the call which Bind() made, and which is now over.
  bool EndsBind(uint32_t xid);

  // Returns the reply to a call of the server's, or nothing if that has no valid RPC header.
  Record Answer(const Bytes& message);

  // Has a delegation returned, if `granted` is one.
  void GiveBack(const NfsFh4& file, const OpenDelegation4& granted);

 private:
  struct Slot {
    Sequenceid4 sequenceid = 0;
    Record reply{};  // without its RPC header; empty before the first
  };
  struct Delegation {
    NfsFh4 file;
    Stateid4 stateid;
    bool is_revoked = false;
  };

  void AnswerCompound(Decoder& request, Encoder& reply);
  Slot* AnswerSequence(const CbSequence4Args& args, CallbackServer& compound);
  Nfsstat4 Run(const NfsCbArgop4& operation);
  bool GiveBack(const NfsFh4& file, const Stateid4& stateid);

  void Encode(ClientRequest& request) override;
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& /*error*/) override { to_return_.clear(); }

  ClientSession& session_;
  bool expected_ = false;
  bool granted_ = false;
  bool must_bind_ = false;
  std::optional<uint32_t> bind_xid_;
  std::array<Slot, kLimits.maxrequests> slots_;
  std::vector<Delegation> to_return_;  // the first is in the call
};

}  // namespace internal
}  // namespace nfsxdr

#endif  // NFSXDR_SESSION_CLIENT_INTERNAL_BACK_CHANNEL_H_
