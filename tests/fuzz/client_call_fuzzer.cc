// DecodeReply, its one-pass readers and the relays, on arbitrary messages. They must tell the same
// however a message is split, and so on both tiers.

#include <vector>

#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/walk/wire.h"
#include "tests/fuzz/entry_points.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kRange = 64;

void Add(const ReplyOutcome& outcome, Transcript& seen) {
  seen.Add(static_cast<uint64_t>(outcome.status()));
  seen.Add(outcome.successes());
  seen.Add(outcome.error());
}

void ObserveRead(const Bytes& reply, Entropy& choices, Transcript& seen) {
  std::vector<std::byte> memory(kRange, kPoison);
  ReadPlusLanding read({0, kRange}, choices.UpTo(kRange), memory);
  const ReplyOutcome outcome = DecodeReply(reply, 0, Putfh4Res(), read);
  Add(outcome, seen);
  seen.Add(memory);
  seen.Add(read.next_offset() + (read.eof() ? 1 : 0) + (read.use_read() ? 2 : 0));
  NFSXDR_REQUIRE(!outcome.ok() || read.bytes() != 0 || read.eof());
}

void ObserveListing(const Bytes& reply, Entropy& /*choices*/, Transcript& seen) {
  ReaddirWalk walk([&](const Entry4& entry, const Attributes& attributes) {
    seen.Add(entry.name);
    Attributes again;
    NFSXDR_REQUIRE(DecodeAttributes(entry.attrs, again, {.keep_unknown_enums = true}).ok() &&
                   again.mask() == attributes.mask());
    if (const uint64_t* size = attributes.if_size()) NFSXDR_REQUIRE(*size == *again.if_size());
  });
  Add(DecodeReply(reply, 0, Putfh4Res(), walk), seen);
}

// Makes a reply of PUTFH's success and one whose body is the payload.
template <NfsOpnum4 kOpcode, auto kObserve>
void InReply(const EntryPoint&, Encoding& body, Entropy& choices) {
  constexpr uint32_t kWords[] = {0, 1, 0, 0, 0, 0, 0, 0, 2, 22, 0, static_cast<uint32_t>(kOpcode),
                                 0};
  Encoding reply(sizeof kWords);
  for (size_t index = 0; index < std::size(kWords); ++index)
    internal::SetWordAt(reply, 4 * index, choices.OneIn(200) ? 1 : kWords[index]);
  internal::Append(reply, body);
  if (choices.OneIn(2)) reply.resize(reply.size() + 400);
  CompareFlatAndSplit(reply, choices, kObserve);
}

template <bool kIsCall>
void ObserveRelay(const Bytes& message, Entropy& /*choices*/, Transcript& seen) {
  const auto relay = [](const Bytes& from, XdrBuf& to) {
    const auto leave = [](auto& /*part*/) {};
    return kIsCall ? RelayCall(from, to, leave) : RelayReply(from, to, leave);
  };
  TestBuffer once({.scratch = message.size() + 4, .fragments = 8});
  seen.Add(relay(message, once.buf()));
  seen.Add(once.buf().bytes());
  if (once.buf().size() == 0) return;
  NFSXDR_REQUIRE(once.buf().size() == message.size() + 4);
  TestBuffer twice({.scratch = message.size() + 4, .fragments = 1});
  NFSXDR_REQUIRE(relay(once.buf().bytes().Slice(4), twice.buf()).ok() &&
                 twice.buf().bytes() == once.buf().bytes());
}

template <bool kIsCall>
void Relayed(const EntryPoint&, Encoding& compound, Entropy& choices) {
  Encoding message =
      kIsCall ? EncodeBothWays(choices, CallHeader{.prog = kNfs4Program, .vers = 4, .proc = 1})
              : EncodeBothWays(choices, ReplyHeader());
  internal::Append(message, compound);
  CompareFlatAndSplit(message, choices, ObserveRelay<kIsCall>);
}

}  // namespace

std::vector<EntryPoint> EntryPoints() {
  return {{schema::FindType("read_plus_res4"), InReply<NfsOpnum4::kReadPlus, ObserveRead>},
          {schema::FindType("READDIR4resok"), InReply<NfsOpnum4::kReaddir, ObserveListing>},
          {schema::FindType("COMPOUND4args"), Relayed<true>},
          {schema::FindType("COMPOUND4res"), Relayed<false>}};
}

}  // namespace nfsxdr::testing
