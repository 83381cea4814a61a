// ServerCall's flat loop against a CompoundServer that runs from the start. Under any request,
// split, memory and limit, they must call the same handlers and send the same bytes.

#include <algorithm>
#include <concepts>
#include <deque>
#include <functional>
#include <tuple>
#include <utility>

#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/walk/wire.h"
#include "tests/fuzz/entry_points.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kUsualSize = 700;
constexpr Nfsstat4 kStatuses[] = {Nfsstat4::kIo, Nfsstat4::kOk, Nfsstat4::kRepTooBig,
                                  Nfsstat4::kResource, Nfsstat4::kDenied};

template <class Args, class... Served>
concept AnyOf = (std::same_as<Args, Served> || ...);

// Answers in every way that there is, and writes down what it was asked.
class AnyHandler {
 public:
  AnyHandler(const Entropy& choices, Transcript& seen) : choices_(choices), seen_(seen) {}

  AuthStat OnCall(const CallHeader& call, const AuthsysParms* user) {
    seen_.Add(call.xid);
    if (user != nullptr) seen_.Add(user->machinename);
    return choices_.OneIn(32) ? AuthStat::kTooweak : AuthStat::kOk;
  }

  Step On(const Sequence4Args& args, Answer<Sequence4Res>& answer) {
    const auto size = [&] {
      return static_cast<uint32_t>(choices_.OneIn(3) ? choices_.UpTo(kUsualSize) : 1 << 20);
    };
    const ChannelAttrs4 channel = {.maxrequestsize = choices_.OneIn(8) ? size() : 1 << 20,
                                   .maxresponsesize = size(),
                                   .maxresponsesize_cached = size(),
                                   .maxoperations = choices_.OneIn(16) ? 2U : 100U};
    const Nfsstat4 status = answer.ApplySessionLimits(channel, choices_.OneIn(2));
    if (status != Nfsstat4::kOk) return answer.Fail(status);
    if (choices_.OneIn(16)) return answer.Replay(Kept<Compound4Res>().first);
    return Anyhow(args, answer);
  }

  Nfsstat4 On(const Putfh4Args& args) {
    seen_.Add(args.object.span());
    return choices_.OneIn(16) ? choices_.Pick(kStatuses) : Nfsstat4::kOk;
  }

  Write4Res On(const Write4Args& args) {
    seen_.Add(args.data);
    return Write4Res(choices_.OneIn(16) ? choices_.Pick(kStatuses) : Nfsstat4::kOk);
  }

  template <AnyOf<Read4Args, ReadPlus4Args> Args>
  Step On(const Args& args, Answer<ResultOf<Args>>& answer) {
    if (choices_.OneIn(3)) return Anyhow(args, answer);
    const Args small = {.offset = choices_.UpTo(8),
                        .count = static_cast<uint32_t>(choices_.UpTo(kUsualSize))};
    const uint64_t file_size = choices_.UpTo(2 * kUsualSize);
    const Bytes data = kept_.emplace_back(choices_.UpTo(kUsualSize), std::byte{'d'});
    return answer.From(small, file_size, data);
  }

  Step On(const Getattr4Args& /*args*/, Answer<Getattr4Res>& answer) {
    const Fattr4 fattr = Kept<Fattr4>().second;
    Attributes attributes;
    NFSXDR_REQUIRE(DecodeAttributes(fattr, attributes).ok());
    return answer.From(Getattr4Args{fattr.attrmask}, attributes);
  }

  template <AnyOf<Open4Args, Getfh4Args, Setattr4Args, Lock4Args, Readdir4Args, Renew4Args,
                  ExchangeId4Args, BindConnToSession4Args>
                Args>
  Step On(const Args& args, Answer<ResultOf<Args>>& answer) {
    return Anyhow(args, answer);
  }

  // Answers the operation that was paused.
  void Complete() { std::exchange(complete_, nullptr)(); }

 private:
  template <class T>
  std::pair<Bytes, T> Kept(bool success = false) {
    Encoding& bytes = kept_.emplace_back();
    for (int tries = success ? 8 : 1; tries != 0; --tries) {
      bytes = ArbitraryEncoding(schema::TypeOf<T>(), choices_, {.max_bytes = 100});
      if (internal::WordAt(bytes, 0) == 0) break;
    }
    T value;
    NFSXDR_REQUIRE(Decoder(bytes).Get(value));
    return {bytes, value};
  }

  template <class Args, class Res>
  Step Anyhow(const Args& args, Answer<Res>& answer) {
    Entropy same(1);
    const Encoding encoded = EncodeBothWays(same, args);
    seen_.Add(encoded);
    seen_.Add(answer.minor_version() + 4 * uint64_t{answer.operation_index()});
    seen_.Add(answer.operation_count());
    if (choices_.OneIn(8)) seen_.Add(answer.HasRoomFor(choices_.UpTo(kUsualSize)) ? 1 : 0);
    const auto [bytes, result] = Kept<Res>(/*success=*/true);
    if (choices_.OneIn(16)) return answer.Fail(choices_.Pick(kStatuses));
    if (choices_.OneIn(16)) {
      const PendingAnswer<Res> pending = answer.Pause();
      complete_ = [pending, later = result] { pending.Reply(later); };
      return pending;
    }
    if (choices_.OneIn(16)) {
      answer.Begin().PutFixedOpaque(bytes.Slice(4));
      return answer.End(internal::ResultTraits<Res>::Status(result));
    }
    const Step step = answer.Reply(result);
    seen_.Add(static_cast<uint64_t>(step.status()));
    return choices_.OneIn(32) ? answer.Fail(Nfsstat4::kIo) : step;
  }

  Entropy choices_;
  Transcript& seen_;
  std::deque<Encoding> kept_;
  std::function<void()> complete_;
};

void ServeWithCall(const Bytes& message, const ServeOptions& options, AnyHandler& handler,
                   XdrBuf& reply) {
  ServerCall call(reply, options);
  Served served = call.Serve(message, handler);
  while (served == Served::kPaused) {
    handler.Complete();
    served = call.Resume(handler);
  }
  NFSXDR_REQUIRE((served == Served::kReply) == (reply.size() != 0));
}

void ServeByHand(const Bytes& message, const ServeOptions& options, AnyHandler& handler,
                 XdrBuf& reply) {
  Decoder decoder(message);
  CallHeader call;
  ReplyHeader header;
  if (ScreenCall(decoder, {kNfs4Program, {4, 4}, 1}, call, header) == CallVerdict::kDrop) return;
  AuthsysParms user;
  const bool has_user = call.cred.flavor != AuthFlavor::kNone;
  if (header.ok() && has_user && !ParseCredential(call.cred, user).ok()) {
    header = ReplyHeader::AuthError(call.xid, AuthStat::kBadcred);
  } else if (header.ok() && call.proc == 1) {
    const AuthStat verdict = handler.OnCall(call, has_user ? &user : nullptr);
    if (verdict != AuthStat::kOk) header = ReplyHeader::AuthError(call.xid, verdict);
  }
  Encoder encoder(reply);
  const Slot<uint32_t> mark = BeginRecord(encoder);
  encoder.SetLimit(options.max_reply_size);
  encoder.Put(header);
  if (header.ok() && call.proc == 1) {
    CompoundServer server(decoder, encoder, {.min_minor_version = options.min_minor_version});
    while (!ServeOperations(server, handler, CallerRunsHooks())) handler.Complete();
    server.Finish();
  }
  std::ignore = FinishRecord(encoder, mark);
}

void CompareForms(const Bytes& message, Entropy& choices, Transcript& seen) {
  Geometry geometry = ArbitraryGeometry(choices, kUsualSize);
  if (choices.OneIn(2)) geometry.scratch = choices.UpTo(4 * kUsualSize);
  if (choices.OneIn(2)) geometry.fragments = choices.UpTo(8);
  ServeOptions options = {.min_minor_version = choices.OneIn(16) ? 1U : 0U};
  if (choices.OneIn(4)) options.max_reply_size = choices.UpTo(kUsualSize);

  const auto observe = [&](auto serve, Transcript& transcript) {
    TestBuffer buffer(geometry);
    AnyHandler handler(choices, transcript);
    serve(message, options, handler, buffer.buf());
    transcript.Add(buffer.buf().bytes());
    NFSXDR_REQUIRE(buffer.buf().bytes().size() == buffer.buf().size());
  };
  Transcript by_hand = seen;
  observe(ServeByHand, by_hand);
  observe(ServeWithCall, seen);
  NFSXDR_REQUIRE(seen == by_hand);
}

// An arbitrary COMPOUND seldom has a known minor version, or operations that are served.
Encoding LikelyCall(const Encoding& compound, Entropy& choices) {
  Decoder decoder(compound);
  CompoundHeader header;
  uint32_t count = 0;
  if (!decoder.Get(header.tag) || !decoder.Get(header.minor_version) || !decoder.Get(count))
    return compound;
  header.minor_version = static_cast<uint32_t>(std::min<uint64_t>(choices.UpTo(4), 2));
  TestBuffer buffer({.scratch = header.tag.size() + 32768, .fragments = 1});
  Encoder encoder(buffer.buf());
  CredentialStorage storage;
  CallHeader call = {.xid = 7, .prog = kNfs4Program, .vers = 4, .proc = 1};
  if (choices.OneIn(2))
    NFSXDR_REQUIRE(MakeCredential(*Arbitrary<AuthsysParms>(choices), storage, call.cred).ok());
  encoder.Put(call);
  CompoundClient client(encoder, header);
  const size_t count_at = encoder.size() - 4;
  if (header.minor_version != 0 && !choices.OneIn(8)) client.Add(Sequence4Args{});
  for (uint64_t left = choices.UpTo(4); left != 0; --left) {
    if (choices.OneIn(3)) client.Add(Putfh4Args{"handle"});
    if (choices.OneIn(4)) client.Add(ReadPlus4Args{});
    if (choices.OneIn(6)) client.Add(Read4Args{});
    if (choices.OneIn(6)) client.Add(Getattr4Args{});
    if (choices.OneIn(8)) client.Add(*Arbitrary<Open4Args>(choices));
    if (choices.OneIn(8)) client.Add(Getfh4Args{});
    if (choices.OneIn(8)) client.Add(Write4Args{.data = "some data"});
  }
  NFSXDR_REQUIRE(encoder.Finish());
  Encoding message = ToVector(buffer.buf().bytes());
  internal::SetWordAt(message, count_at, internal::WordAt(message, count_at) + count);
  internal::Append(message, ToVector(decoder.rest()));
  if (choices.OneIn(8)) message[choices.UpTo(count_at)] ^= std::byte{1} << choices.UpTo(7);
  return message;
}

void Run(const EntryPoint&, Encoding& compound, Entropy& choices) {
  CompareFlatAndSplit(LikelyCall(compound, choices), choices, CompareForms);
}

}  // namespace

std::vector<EntryPoint> EntryPoints() { return {{schema::FindType("COMPOUND4args"), Run}}; }

}  // namespace nfsxdr::testing
