// CallState: all that a ServerCall keeps. The flat loop uses a few words of it. The Decoder, the
// Encoder and the CompoundServer are made only when an item first needs them.
#ifndef NFSXDR_NFS4_SERVING_INTERNAL_CALL_STATE_H_
#define NFSXDR_NFS4_SERVING_INTERNAL_CALL_STATE_H_

#include <cstddef>
#include <cstdint>
#include <new>

#include "nfsxdr/nfs4/internal/record_writer.h"
#include "nfsxdr/nfs4/serving/compound_server.h"
#include "nfsxdr/nfs4/serving/serve_options.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/header.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::internal {

// The header of an accepted reply with no verifier.
inline constexpr size_t kPlainReplyHeaderSize = 24;

class CallState {
 public:
  // Enough for the headers of a call with AUTH_SYS, 16 groups and a host name of 64 bytes.
  static constexpr size_t kUsualHeadersSize = 208;

  CallState(XdrBuf& reply, const ServeOptions& given)  // NOLINT: most stays unwritten
      : record(reply), options(given) {
    options.max_minor_version = Min(given.max_minor_version, kNewestMinorVersion);
    options.max_reply_size = Min(given.max_reply_size, Output::kMaxSize);
  }

  NFSXDR_INLINE void Begin(const Cursor& request) {
    record.has_encoder = is_handed_over = false;
    // Member by member: g++ would copy the whole through memory, and stall.
    ::new (&in) Cursor{request.pos, request.end, request.next, request.beyond};
    request_size = request.size();
  }
  // Copies the first bytes of `in` to `joined_headers`, and returns how many.
  size_t JoinHeaders();
  // Starts a call that the flat loop cannot. False if it is no COMPOUND to run: it is then over.
  bool StartCarefully(CallHeader& call, AuthsysParms& user);
  // Answers with AUTH_ERROR.
  [[gnu::cold]] void Refuse(uint32_t xid, AuthStat why);

  // The next opcode, if it is not whole in the window; kIllegal if the request ends first.
  NfsOpnum4 PeekOpcode();
  // Decodes the next operation and applies every rule. Null if the server has answered it instead.
  const NfsArgop4* ReadCarefully();
  // Answers the next operation, which the handler does not serve.
  void AnswerUnserved();

  // Counts a result that the flat tier has written.
  void Answered(Nfsstat4 result) {
    ++at.index;
    status = result;
  }

  // Brings the server to the flat loop's place. `running` is the operation whose arguments have
  // just been read, or else kIllegal.
  CompoundServer& HandOver(NfsOpnum4 running = NfsOpnum4::kIllegal);
  // Brings the flat loop to the server's place. False if the COMPOUND is over.
  bool TakeBack();
  // Completes the record through the server.
  void FinishCarefully();

  RecordWriter record;
  ServeOptions options;
  bool is_handed_over = false;  // the server knows how far the call has come, and the loop does not
  // The rest is unwritten until it is needed.
  bool cache_this;
  bool cache_binds;
  Nfsstat4 status;  // the COMPOUND's
  OpPosition at;
  size_t request_size;
  const std::byte* tag_at;  // in the request
  std::byte* count_at;      // in the reply
  union {
    Cursor in;
  };
  union {
    OutWindow out;
  };
  // These two exist while the record has an Encoder.
  union {
    Decoder decoder;
  };
  union {
    CompoundServer server;
  };
  std::byte joined_headers[kUsualHeadersSize];

 private:
  void CopyPlaceFromServer();

  union {
    NfsArgop4 operation_;
  };
};

}  // namespace nfsxdr::internal

#endif  // NFSXDR_NFS4_SERVING_INTERNAL_CALL_STATE_H_
