// Every decoder entry point, flat against split: the same values, and the same errors.

#include <concepts>
#include <optional>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/nfs4/calling/compound_reply.h"
#include "nfsxdr/nfs4/reads/segment_walk.h"
#include "nfsxdr/schema/type_of.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/walk/wire.h"
#include "tests/fuzz/accessors.h"
#include "tests/fuzz/entry_points.h"
#include "tests/fuzz/rdma_entry_points.h"
#include "tests/fuzz/rpc_entry_points.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

// Against one share for each type.
constexpr int kSharesOfOtherEntryPoints = 24;

// Decodes a value and encodes it again.
using Transcode = std::optional<Encoding> (*)(Decoder&, Entropy&);

// A union that was taken apart and made again by its accessors is the same. Its default arm has no
// factory, so there only the discriminant is.
void CheckRebuilt(const Encoding& original, const Encoding& rebuilt, bool is_default_arm) {
  NFSXDR_REQUIRE(is_default_arm ? Bytes(original).Slice(0, 4) == Bytes(rebuilt).Slice(0, 4)
                                : original == rebuilt);
}

bool IsDefaultArm(const schema::Type& type, const Encoding& encoding) {
  return !encoding.empty() &&
         schema::FindArm(type, internal::WordAt(encoding, 0)) == type.default_arm;
}

template <class Res>
void CheckResultTraits(const Res& result, const Encoding& encoding) {
  using Traits = internal::ResultTraits<Res>;
  if (encoding.empty()) return;
  NFSXDR_REQUIRE(static_cast<uint32_t>(Traits::Status(result)) == internal::WordAt(encoding, 0));
  if constexpr (requires { Traits::Answers(NfsOpnum4{}); }) {
    NFSXDR_REQUIRE(!Traits::Answers(NfsOpnum4{}));
  } else {
    NFSXDR_REQUIRE(!Traits::Answers(NfsCbOpnum4{}));
  }
  if (Traits::Status(result) != Nfsstat4::kOk) return;
  const auto& body = Traits::Body(result);
  NFSXDR_REQUIRE(reinterpret_cast<uintptr_t>(&body) - reinterpret_cast<uintptr_t>(&result) <
                 sizeof result);
}

template <class T>
std::optional<Encoding> TranscodeAs(Decoder& decoder, Entropy& choices) {
  T value{};
  if (!decoder.Get(value)) return std::nullopt;
  Encoding again = EncodeBothWays(choices, value);
  if constexpr (requires {
                  { Rebuilt(value) } -> std::same_as<T>;
                }) {
    CheckRebuilt(again, EncodeBothWays(choices, Rebuilt(value)),
                 IsDefaultArm(schema::TypeOf<T>(), again));
  }
  if constexpr (requires { typename internal::ResultTraits<T>::Ok; })
    CheckResultTraits(value, again);
  return again;
}

template <class Enum>
void ObserveEnum(const Bytes& input, Entropy& choices, Transcript& seen) {
  Decoder decoder(input, {.keep_unknown_enums = choices.OneIn(2)});
  Enum value{};
  if (!decoder.Get(value)) return seen.Add(decoder.error());
  seen.Add(static_cast<uint32_t>(value));
  const schema::Type& type = schema::TypeOf<Enum>();
  for (const Enum each : {value, static_cast<Enum>(choices.Pick(type.enumerators).value),
                          static_cast<Enum>(choices.Bits(8))}) {
    NFSXDR_REQUIRE(Name(each) == schema::EnumeratorName(type, static_cast<int32_t>(each)));
    NFSXDR_REQUIRE(IsDeclared(each) == !Name(each).empty());
  }
}

void ObserveValue(Transcode transcode, const Bytes& input, Entropy& choices, Transcript& seen) {
  const DecodeOptions options = {.keep_unknown_enums = choices.OneIn(2),
                                 .strict_padding = choices.OneIn(2)};
  Decoder decoder(input, options);
  const std::optional<Encoding> again = transcode(decoder, choices);
  NFSXDR_REQUIRE(again.has_value() == decoder.ok());
  if (again) {
    seen.Add(*again);
    seen.Add(decoder.offset());
    // Only a bitmap that is too long comes out shorter.
    NFSXDR_REQUIRE(again->size() <= decoder.offset());
    if (options.strict_padding && again->size() == decoder.offset()) {
      NFSXDR_REQUIRE(input.Slice(0, again->size()) == Bytes(*again));
    }
  }
  seen.Add(decoder.Finish());
  seen.Add(decoder.error());
  NFSXDR_REQUIRE(decoder.error().offset() <= input.size());
}

template <class T>
void ObserveType(const Bytes& input, Entropy& choices, Transcript& seen) {
  ObserveValue(TranscodeAs<T>, input, choices, seen);
}

void ObserveAttributes(const Bytes& input, Entropy& choices, Transcript& seen) {
  Decoder decoder(input);
  Fattr4 fattr;
  if (!decoder.Get(fattr)) return;
  const auto minor_version = static_cast<uint32_t>(choices.UpTo(2));
  seen.Add(static_cast<uint32_t>(CheckAttributesToGet(fattr.attrmask, minor_version)));
  const Nfsstat4 settable = CheckAttributesToSet(
      fattr.attrmask, AttributesOfMinorVersion(static_cast<uint32_t>(choices.UpTo(2))),
      minor_version);
  Attributes attributes;
  const Error error = DecodeAttributes(fattr, attributes, {.strict_padding = true});
  seen.Add(error);
  if (!error.ok()) return;
  NFSXDR_REQUIRE(settable != Nfsstat4::kOk || attributes.mask() == fattr.attrmask);

  Encoding scratch(input.size() + 64);
  if (const std::optional<Fattr4> kept = MakeFattr4(attributes, scratch)) {
    NFSXDR_REQUIRE(kept->attrmask == fattr.attrmask);
  }
  const std::optional<Fattr4> again = MakeFattr4(Rebuilt(attributes), scratch);
  if (!again) return;
  seen.Add(again->attr_vals);
  NFSXDR_REQUIRE(again->attrmask == attributes.mask());
  if (again->attr_vals.size() == fattr.attr_vals.size()) {
    NFSXDR_REQUIRE(again->attr_vals == fattr.attr_vals);
  }
  TestBuffer buffer(ArbitraryGeometry(choices, input.size()));
  Encoder encoder(buffer.buf());
  const Nfsstat4 status = EncodeAttributes(encoder, attributes, attributes.mask());
  NFSXDR_REQUIRE(status == (encoder.Finish() ? Nfsstat4::kOk : Nfsstat4::kRepTooBig));
  if (status != Nfsstat4::kOk) return;
  Decoder reader(buffer.buf().bytes(), {.strict_padding = true});
  NFSXDR_REQUIRE(reader.Get(fattr) && reader.Finish() && fattr.attr_vals == again->attr_vals);
}

void Note(const OpStatus& status, Transcript& seen) {
  seen.Add(static_cast<uint32_t>(status.status()));
  seen.Add(status.executed());
  seen.Add(status.error());
}

template <class Args, class Reply>
void AskFor(Reply& reply, uint32_t index, Entropy& choices, Transcript& seen) {
  const auto result = reply.Get(OpHandle<Args>{index});
  Note(result, seen);
  if (!result.executed()) return;
  const Encoding again = EncodeBothWays(choices, result.response());
  seen.Add(again);
}

// The opcodes of the results, as far as they decode.
template <class ResOp>
std::vector<uint32_t> OpcodesOf(const Bytes& input) {
  Decoder decoder(input, {.keep_unknown_enums = true});
  uint32_t word = 0;
  Bytes tag;
  std::vector<uint32_t> opcodes;
  bool more = decoder.Get(word) && decoder.Get(tag) && decoder.Get(word);
  for (ResOp result; more && Decoder(decoder).Get(word); more = decoder.Get(result)) {
    opcodes.push_back(word);
  }
  // One more than there are.
  opcodes.push_back(0);
  return opcodes;
}

void ObserveReply(const Bytes& input, Entropy& choices, Transcript& seen) {
  Decoder decoder(input);
  CompoundReply reply(decoder);
  seen.Add(static_cast<uint32_t>(reply.status()));
  uint32_t next = 0;
  for (const uint32_t word : OpcodesOf<NfsResop4>(input)) {
    const auto opcode = static_cast<NfsOpnum4>(word);
    const uint32_t index = choices.OneIn(32) ? 0 : next++;
    if (opcode == NfsOpnum4::kSequence) {
      AskFor<Sequence4Args>(reply, index, choices, seen);
    } else if (opcode == NfsOpnum4::kRead) {
      AskFor<Read4Args>(reply, index, choices, seen);
    } else if (opcode == NfsOpnum4::kOpen) {
      AskFor<Open4Args>(reply, index, choices, seen);
    } else if (opcode == NfsOpnum4::kReadPlus) {
      const OpStatus entered = reply.Enter(OpHandle<ReadPlus4Args>{index});
      Note(entered, seen);
      if (!entered.ok()) continue;
      const auto visit = [&](const Segment& segment) { seen.Add(segment.data); };
      seen.Add(WalkReadPlus(decoder, {choices.Number(64), choices.Number(32)}, visit).error);
    } else if (opcode == NfsOpnum4::kPutfh || choices.OneIn(4)) {
      AskFor<Putfh4Args>(reply, index, choices, seen);
    }
  }
}

void ObserveCallbackReply(const Bytes& input, Entropy& choices, Transcript& seen) {
  Decoder decoder(input);
  CallbackReply reply(decoder);
  uint32_t index = 0;
  for (const uint32_t word : OpcodesOf<NfsCbResop4>(input)) {
    if (static_cast<NfsCbOpnum4>(word) == NfsCbOpnum4::kSequence || choices.OneIn(4)) {
      AskFor<CbSequence4Args>(reply, index, choices, seen);
    }
    ++index;
  }
}

}  // namespace

std::vector<EntryPoint> EntryPoints() {
  std::vector<EntryPoint> others = RpcEntryPoints();
  for (const EntryPoint& entry : RdmaEntryPoints()) others.push_back(entry);
  others.push_back({schema::FindType("fattr4"), FlatAndSplit<ObserveAttributes>});
  others.push_back({schema::FindType("COMPOUND4res"), FlatAndSplit<ObserveReply>});
  others.push_back({schema::FindType("CB_COMPOUND4res"), FlatAndSplit<ObserveCallbackReply>});

  others.push_back({schema::FindType("nfs_argop4"), FlatAndSplit<ObserveType<NfsArgop4>>});
  others.push_back({schema::FindType("nfs_resop4"), FlatAndSplit<ObserveType<NfsResop4>>});

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define NFSXDR_ENUM_ENTRY_POINT(Enum, name) \
  {schema::FindType(name), FlatAndSplit<ObserveEnum<Enum>>},
#define NFSXDR_ENTRY_POINT(Type, name) {schema::FindType(name), FlatAndSplit<ObserveType<Type>>},
  // NOLINTEND(bugprone-macro-parentheses)
  std::vector<EntryPoint> all = {NFSXDR_FOR_EACH_ENUM(NFSXDR_ENUM_ENTRY_POINT)
                                     NFSXDR_FOR_EACH_STRUCT_AND_UNION(NFSXDR_ENTRY_POINT)};
  for (int i = 0; i < kSharesOfOtherEntryPoints; ++i) {
    all.insert(all.end(), others.begin(), others.end());
  }
  return all;
}

}  // namespace nfsxdr::testing
