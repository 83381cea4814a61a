#include "tests/fuzz/rpc_entry_points.h"

#include <algorithm>
#include <optional>

#include "nfsxdr/nfs4/payload_locator.h"
#include "nfsxdr/proto/nfs3.h"
#include "nfsxdr/rpc/rpc.h"
#include "nfsxdr/rpc/tls.h"
#include "nfsxdr/rpc/whole_message.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/walk/wire.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

constexpr RpcService kNfs = {.program = 100003, .versions = {4, 4}, .last_procedure = 1};
constexpr uint32_t kLastFragment = 0x80000000;

struct Records {
  friend bool operator==(const Records&, const Records&) = default;

  std::vector<Encoding> whole;
  bool ok = true;
};

// RFC 5531 §11, as plainly as it can be put.
Records ModelRecords(const Encoding& stream, RecordLimits limits) {
  Records records;
  Encoding record;
  size_t fragments = 0;
  for (internal::ByteSpan rest = stream; !rest.empty() || fragments != 0;) {
    const uint32_t mark = rest.size() >= 4 ? internal::WordAt(rest, 0) : 0;
    const size_t length = mark & ~kLastFragment;
    records.ok = rest.size() >= 4 && length <= rest.size() - 4 &&
                 record.size() + length <= limits.max_size && ++fragments <= limits.max_fragments;
    if (!records.ok) break;
    internal::Append(record, rest.subspan(4, length));
    rest = rest.subspan(4 + length);
    if ((mark & kLastFragment) == 0) continue;
    records.whole.push_back(record);
    record.clear();
    fragments = 0;
  }
  return records;
}

Records ReadAsStream(const Scattered& stream, RecordLimits limits, Transcript& errors) {
  std::vector<iovec> pieces(stream.bytes().size());
  RecordStream reader(stream.bytes(), pieces, limits);
  Records records;
  while (const std::optional<Bytes> record = reader.Next()) {
    records.whole.push_back(ToVector(*record));
  }
  records.ok = reader.ok();
  errors.Add(reader.error());
  return records;
}

// Each piece of the stream arrives by itself, and is either in memory or received in place.
Records ReadAsItArrives(const Scattered& stream, RecordLimits limits, Entropy& choices,
                        Transcript& errors) {
  RecordReader reader(limits);
  Records records;
  Encoding record;
  for (const iovec& arrived : stream.fragments()) {
    for (Bytes rest(arrived.iov_base, arrived.iov_len); !rest.empty() && reader.ok();) {
      RecordPiece piece;
      if (choices.OneIn(2)) {
        piece = reader.Read(rest);
      } else {
        const Bytes received = rest.Slice(0, reader.wanted());
        if (received.CopyTo(reader.mark_buffer()) == 0) piece.body = received;
        piece.ends_record = reader.Received(received.size());
        rest = rest.Slice(received.size());
      }
      internal::Append(record, ToVector(piece.body));
      if (!piece.ends_record) continue;
      NFSXDR_REQUIRE(reader.size_is_final() && reader.record_size() == record.size());
      records.whole.push_back(record);
      record.clear();
    }
  }
  records.ok = reader.Finish();
  errors.Add(reader.error());
  return records;
}

void RunRecords(const EntryPoint&, Encoding& stream, Entropy& choices) {
  RecordLimits limits;
  if (choices.OneIn(2)) limits = {choices.UpTo(100), 1 + choices.UpTo(4)};
  const Records expected = ModelRecords(stream, limits);
  const size_t size = stream.size();
  Transcript errors[3];
  NFSXDR_REQUIRE(ReadAsStream(Split(stream, {&size, 1}), limits, errors[0]) == expected);
  NFSXDR_REQUIRE(ReadAsStream(Split(stream, choices), limits, errors[1]) == expected);
  NFSXDR_REQUIRE(ReadAsItArrives(Split(stream, choices), limits, choices, errors[2]) == expected);
  NFSXDR_REQUIRE(errors[0] == errors[1] && errors[0] == errors[2]);
}

Encoding MakeRecords(Entropy& entropy) {
  Encoding stream;
  for (uint64_t left = 1 + entropy.UpTo(6); left != 0; --left) {
    const auto length = static_cast<uint32_t>(entropy.UpTo(30));
    internal::AppendWord(stream, length | (left == 1 || entropy.OneIn(2) ? kLastFragment : 0));
    for (uint32_t i = 0; i < length; ++i) stream.push_back(static_cast<std::byte>(entropy.Bits(8)));
  }
  return stream;
}

template <class Parms>
void ObserveCredential(const OpaqueAuth& cred, Transcript& seen) {
  Parms parms;
  const Error error = ParseCredential(cred, parms);
  seen.Add(error);
  if (!error.ok()) return;
  CredentialStorage storage;
  OpaqueAuth again;
  NFSXDR_REQUIRE(MakeCredential(parms, storage, again).ok());
  NFSXDR_REQUIRE(again.flavor == cred.flavor && again.body.size() == cred.body.size());
  seen.Add(again.body);
}

// Frames `body` under the integrity or privacy service, and reads it back.
template <class Header>
void CheckGssFraming(const Header& header, const Bytes& body, Entropy& choices) {
  TestBuffer buffer(ArbitraryGeometry(choices, 2 * body.size() + 512));
  Encoder encoder(buffer.buf());
  const Slot<uint32_t> mark = BeginRecord(encoder);
  PutWithLateVerifier(encoder, header, static_cast<size_t>(choices.UpTo(30)));
  GssBodyWriter writer(encoder, header.xid);
  encoder.Put(body);
  const bool integrity = choices.OneIn(2);
  if (!writer.Close(buffer.buf())) return;
  integrity ? writer.AppendChecksum(body) : writer.ReplaceWithToken(body);
  if (!FinishRecord(encoder, mark)) return;

  Decoder decoder(buffer.buf().bytes().Slice(kRecordMarkSize), {.keep_unknown_enums = true});
  Header sent;
  GssIntegrityData data;
  NFSXDR_REQUIRE(decoder.Get(sent) && (integrity ? decoder.Get(data) : decoder.Get(data.checksum)));
  NFSXDR_REQUIRE(decoder.Finish() && data.checksum == body);
  Decoder inner(data.body);
  NFSXDR_REQUIRE(ExpectGssSequence(inner, header.xid) == integrity);
}

template <class Header>
void ObserveHeader(const Bytes& input, Entropy& choices, Transcript& seen) {
  Decoder decoder(input, {.keep_unknown_enums = choices.OneIn(2)});
  Header header;
  if (decoder.Get(header)) {
    const Encoding again = EncodeBothWays(choices, header);
    NFSXDR_REQUIRE(again.size() == decoder.offset());
    seen.Add(again);
    CheckGssFraming(header, input, choices);
  }
  seen.Add(decoder.error());
}

void ObserveHeaders(const Bytes& input, Entropy& choices, Transcript& seen) {
  seen.Add(PeekMessage(input).value_or(MessageStart{}).xid);
  ObserveHeader<CallHeader>(input, choices, seen);
  ObserveHeader<ReplyHeader>(input, choices, seen);

  Decoder decoder(input);
  CallHeader call;
  ReplyHeader reply;
  const CallVerdict verdict = ScreenCall(decoder, kNfs, call, reply);
  seen.Add(static_cast<uint8_t>(verdict));
  seen.Add(decoder.error());
  if (verdict == CallVerdict::kDrop) return;
  NFSXDR_REQUIRE(reply.ok() == (verdict == CallVerdict::kServe));
  const Encoding answer = EncodeBothWays(choices, reply);
  NFSXDR_REQUIRE(input.Slice(0, 4) == Bytes(answer).Slice(0, 4));
  seen.Add(answer);
  if (verdict != CallVerdict::kServe) return;
  seen.Add(GssSignedHeader(input, call));
  ObserveCredential<AuthsysParms>(call.cred, seen);
  ObserveCredential<RpcGssCredVers1T>(call.cred, seen);
  ObserveCredential<RpcGssCredT>(call.cred, seen);
  if (choices.OneIn(2)) call.cred.flavor = AuthFlavor::kTls;
  const ReplyHeader to_probe = AnswerTlsProbe(call);
  NFSXDR_REQUIRE(OffersTls(to_probe) == to_probe.ok());
  seen.Add(static_cast<uint32_t>(to_probe.auth_stat));
}

void RunHeaders(const EntryPoint&, Encoding& message, Entropy& choices) {
  // An arbitrary call is seldom for NFS.
  if (message.size() >= 24 && internal::WordAt(message, 4) == 0) {
    size_t at = 4;
    for (const uint32_t word : {kRpcVersion, kNfs.program, kNfs.versions.low, 1U}) {
      at += 4;
      if (!choices.OneIn(8)) internal::SetWordAt(message, at, word);
    }
  }
  CompareFlatAndSplit(message, choices, ObserveHeaders);
}

void ObservePayloads(const Bytes& message, Entropy& choices, Transcript& seen) {
  PayloadLocator locator(message);
  std::optional<PayloadPosition> first;
  while (const std::optional<PayloadPosition> payload = locator.Next()) {
    NFSXDR_REQUIRE(payload->offset % 4 == 0 && payload->offset <= message.size());
    seen.Add(payload->op_index);
    seen.Add(message.Slice(payload->offset, payload->length));
    if (!first && (payload->op == NfsOpnum4::kRead || payload->op == NfsOpnum4::kWrite)) {
      first = payload;
    }
  }
  seen.Add(locator.error());

  const auto received =
      static_cast<size_t>(choices.OneIn(2) ? message.size() : choices.UpTo(message.size()));
  const PrefixSearch search = FindPayloadInPrefix(message.Slice(0, received));
  seen.Add(search.bytes_needed);
  NFSXDR_REQUIRE(!search.payload || search.payload == first);
  NFSXDR_REQUIRE(!first || search.bytes_needed == 0 ||
                 received + search.bytes_needed <= first->offset);
}

template <bool kIsCall>
void RunPayloads(const EntryPoint&, Encoding& compound, Entropy& choices) {
  Encoding message =
      kIsCall ? EncodeBothWays(choices, CallHeader{.prog = kNfs.program, .vers = 4, .proc = 1})
              : EncodeBothWays(choices, ReplyHeader{});
  if (choices.OneIn(16)) message[choices.UpTo(message.size() - 1)] ^= std::byte{1};
  internal::Append(message, compound);
  CompareFlatAndSplit(message, choices, ObservePayloads);
}

void ObserveWholeReply(const Bytes& message, Entropy& choices, Transcript& seen) {
  Read3Res result;
  const Error error = DecodeResult(message, /*xid=*/0, result);
  seen.Add(error);
  if (!error.ok()) return;
  Encoding expected = EncodeBothWays(choices, ReplyHeader{});
  internal::Append(expected, EncodeBothWays(choices, result));
  seen.Add(expected);
  TestBuffer buffer(ArbitraryGeometry(choices, expected.size()));
  if (EncodeRecord(buffer.buf(), ReplyHeader{}, result).ok()) {
    RecordStream records(buffer.buf().bytes(), {});
    NFSXDR_REQUIRE(records.Next() == Bytes(expected) && !records.Next() && records.ok());
  } else {
    NFSXDR_REQUIRE(buffer.buf().size() == 0);
  }
}

void RunWholeReply(const EntryPoint&, Encoding& result, Entropy& choices) {
  Encoding message = EncodeBothWays(choices, ReplyHeader{});
  if (choices.OneIn(8)) message[choices.UpTo(message.size() - 1)] ^= std::byte{1};
  internal::Append(message, result);
  CompareFlatAndSplit(message, choices, ObserveWholeReply);
}

}  // namespace

std::vector<EntryPoint> RpcEntryPoints() {
  return {{nullptr, RunRecords, MakeRecords},
          {schema::FindType("rpc_msg"), RunHeaders},
          {schema::FindType("READ3res"), RunWholeReply},
          {schema::FindType("COMPOUND4args"), RunPayloads<true>},
          {schema::FindType("COMPOUND4res"), RunPayloads<false>}};
}

}  // namespace nfsxdr::testing
