// Compound: one call to the server, which a task awaits.
#ifndef NFSXDR_REMOTE_INTERNAL_COMPOUND_H_
#define NFSXDR_REMOTE_INTERNAL_COMPOUND_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "nfsxdr/remote/internal/task.h"
#include "nfsxdr/session/client_file.h"

namespace nfsxdr::internal::remote {

// `error`, with the operation's name before it.
ClientError WithinOperation(NfsOpnum4 operation, const ClientError& error);

class Compound final : private ClientCall {
 public:
  using ClientCall::Effect;

  // `file` is the one that it reads or writes, if any.
  Compound(ClientSession& session, Effect effect, std::function<void(ClientRequest&)> encode,
           const ClientFile* file = nullptr)
      : session_(session), encode_(std::move(encode)), file_(file), effect_(effect) {}

  // Fails only if there is no reply. It may be awaited again, for another call.
  Task<ClientError> Exchange();
  // Also fails if an operation did.
  Task<ClientError> Run();

  // Has it fail with kCancelled, unless it is on the wire and gets its reply.
  void Withdraw() { session_.Withdraw(*this); }

  // The body of a result, which borrows from this. SEQUENCE is operation 0.
  template <class Args>
  auto Get(uint32_t index) const -> ClientOr<typename Result<typename OpTraits<Args>::Res>::Ok> {
    Decoder decoder{Bytes(body)};
    CompoundReply results(decoder);
    const auto result = results.Get(OpHandle<Args>{index});
    if (result.ok()) return *result;
    return WithinOperation(OpTraits<Args>::kOpcode, ClientError::Of(result));
  }

  std::vector<std::byte> body;  // of the reply, from just past its RPC header
  uint64_t session_number = 0;  // the session that answered

 private:
  void Encode(ClientRequest& request) override { encode_(request); }
  void OnReply(const ClientReply& reply) override;
  void OnFailure(const ClientError& error) override { outcome_ = error; }
  ClientError FirstFailure() const;

  ClientSession& session_;
  std::function<void(ClientRequest&)> encode_;
  const ClientFile* file_;
  Effect effect_;
  std::optional<ClientError> outcome_;
};

// Commits all of a file, and gives the server's verifier.
Task<ClientOr<Verifier4>> CommitFile(ClientSession& session, NfsFh4 handle);
// An error unless a WRITE of `sent` bytes may be answered with `count`.
ClientError CheckWritten(uint32_t count, size_t sent);

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_COMPOUND_H_
