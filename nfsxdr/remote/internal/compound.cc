#include "nfsxdr/remote/internal/compound.h"

#include <string>
#include <string_view>

#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::remote {

ClientError WithinOperation(NfsOpnum4 operation, const ClientError& error) {
  std::string_view name = Name(operation);
  if (name.starts_with("OP_")) name.remove_prefix(3);
  return error.Within(name);
}

Task<ClientError> Compound::Exchange() {
  NFSXDR_CO_TRY(co_await Uncancelled());
  outcome_.reset();
  session_.Submit(*this, effect_, file_);
  co_await Drain([&] { return outcome_.has_value(); },
                 [&](const ClientError&) { session_.Withdraw(*this); },
                 effect_ == Effect::kNone ? Stake::kNothing : Stake::kChange);
  co_return *outcome_;
}

Task<ClientError> Compound::Run() {
  NFSXDR_CO_TRY(co_await Exchange());
  co_return FirstFailure();
}

void Compound::OnReply(const ClientReply& reply) {
  body.resize(reply.body().size());
  reply.body().CopyTo(body);
  session_number = session_.sessions_made();
  outcome_.emplace();
}

ClientError Compound::FirstFailure() const {
  Decoder decoder{Bytes(body)};
  CompoundReply results(decoder);
  if (results.status() == Nfsstat4::kOk) return {};
  NfsOpnum4 last = NfsOpnum4::kSequence;
  for (NfsResop4 result; results.Next(result);) last = result.resop();
  if (!decoder.error().ok()) return {ClientError::Kind::kBadReply, ToString(decoder.error())};
  const ClientError error = ClientError::Of(results.status());
  return WithinOperation(last, file_ != nullptr ? file_->Explain(error) : error);
}

Task<ClientOr<Verifier4>> CommitFile(ClientSession& session, NfsFh4 handle) {
  Compound commit(session, Compound::Effect::kNone,
                  [&](ClientRequest& request) { request.Add(Putfh4Args{handle}, Commit4Args{}); });
  NFSXDR_CO_TRY(co_await commit.Run());
  const auto result = commit.Get<Commit4Args>(2);
  NFSXDR_CO_TRY(result);
  co_return result->writeverf;
}

ClientError CheckWritten(uint32_t count, size_t sent) {
  if (count != 0 && count <= sent) return {};
  return {ClientError::Kind::kBadReply, "WRITE: the server wrote " + std::to_string(count) +
                                            " of " + std::to_string(sent) + " bytes"};
}

}  // namespace nfsxdr::internal::remote
