// CallState: all that a ServerCall keeps in memory. The flat loop uses a few words of it. The
// Decoder, the Encoder and the CompoundServer are made only if the call is handed over to them.
#ifndef NFSXDR_NFS4_INTERNAL_CALL_STATE_H_
#define NFSXDR_NFS4_INTERNAL_CALL_STATE_H_

#include <cstddef>
#include <cstdint>

#include "nfsxdr/nfs4/compound_server.h"
#include "nfsxdr/nfs4/serve_options.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/internal/flat_record.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// The header of an accepted reply with no verifier.
inline constexpr size_t kPlainReplyHeaderSize = 24;

// A handler's OnCall(), with its type erased.
struct CallHook {
  AuthStat (*function)(void* handler, const CallHeader& call, const AuthsysParms* user);
  void* handler;
};

class CallState {
 public:
  enum class Stage : uint8_t { kFlat, kCareful, kOver };

  NFSXDR_INLINE CallState(XdrBuf& reply, const ServeOptions& given)  // NOLINT: see `stage`
      : record(reply), options(given) {}

  // Starts a call that the flat loop cannot. False if it is no COMPOUND to run: it is then over.
  bool StartCarefully(const Bytes& request, CallHook on_call);
  // Answers with AUTH_ERROR.
  [[gnu::cold]] void Refuse(uint32_t xid, AuthStat why);

  // Makes the server, at the flat loop's place. `running` is the operation whose arguments end at
  // `in`, or kIllegal if operation `index` starts there; `status` is the COMPOUND's so far.
  CompoundServer& HandOver(const std::byte* in, std::byte* out, uint32_t index, NfsOpnum4 running,
                           Nfsstat4 status = Nfsstat4::kOk);

  // Completes the record after the server's last operation, and returns the COMPOUND's status.
  Nfsstat4 FinishCarefully();

  // From kCareful on.
  const Decoder& decoder() const { return decoder_; }

  FlatRecord record;
  ServeOptions options;
  // The rest is unwritten until it is needed.
  Stage stage = Stage::kFlat;
  bool cache_this;
  bool cache_binds;
  uint32_t minor_version;
  uint32_t count;
  size_t request_size;
  const std::byte* tag_at;  // in the request
  std::byte* count_at;      // in the reply
  const Bytes* message;     // only during Serve()
  union {
    CompoundServer server;  // from kCareful on
  };

 private:
  void StartReply();

  union {
    Decoder decoder_;
  };
  union {
    Encoder encoder_;
  };
  union {
    Slot<uint32_t> mark_;
  };
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_INTERNAL_CALL_STATE_H_
