// rpcgen reads the same .x files as we do. These judges do not: tshark, and traffic from Linux.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/capture/streams.h"
#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/print/print.h"
#include "nfsxdr/schema/internal/procedures.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/walk/walker.h"
#include "tests/conformance/codecs.h"
#include "tests/support/subprocess.h"
#include "tests/support/tshark.h"

namespace nfsxdr::testing {
namespace {

using internal::AppendWord;
using internal::ByteSpan;
using internal::WordAt;
using schema::FindType;
using schema::Type;
using ByteVector = std::vector<std::byte>;

void AppendRecord(ByteVector& stream, std::initializer_list<uint32_t> header, ByteSpan body) {
  AppendWord(stream, 0x80000000 | (4 * header.size() + body.size()));
  for (const uint32_t word : header) AppendWord(stream, word);
  internal::Append(stream, body);
}

struct Channel {
  uint32_t program;
  uint32_t version;
  const char* argop;
  const char* resop;
  const char* opcode_field;
  // Follows the operation under test. tshark finds it only if it agrees on where that one ends.
  uint32_t marker;
};

ByteVector EncodeCompound(const Channel& channel, bool is_reply, ByteSpan operation) {
  const bool is_callback = channel.program == kNfs4Callback;
  ByteVector bytes;
  // The call's tag, minor version and callback_ident, or the reply's status and tag.
  for (const uint32_t word : {0, is_reply ? 0 : 2}) AppendWord(bytes, word);
  if (is_callback && !is_reply) AppendWord(bytes, 1);
  AppendWord(bytes, 2);
  internal::Append(bytes, operation);
  AppendWord(bytes, channel.marker);
  if (is_reply) AppendWord(bytes, 0);
  const std::string name =
      std::string(is_callback ? "CB_" : "") + (is_reply ? "COMPOUND4res" : "COMPOUND4args");
  return Recode(TypedCodecOf(name), bytes).bytes;
}

// tshark 4.0 has no dissectors for these operations.
constexpr std::string_view kUnknownToTshark[] = {"OP_GET_DIR_DELEGATION",
                                                 "OP_SET_SSV",
                                                 "OP_WANT_DELEGATION",
                                                 "OP_CB_NOTIFY",
                                                 "OP_CB_NOTIFY_DEVICEID",
                                                 "OP_CB_PUSH_DELEG",
                                                 "OP_CB_RECALL_ANY",
                                                 "OP_CB_RECALL_SLOT",
                                                 "OP_CB_RECALLABLE_OBJ_AVAIL",
                                                 "OP_CB_WANTS_CANCELLED",
                                                 "OP_LAYOUT_WCC"};

// It loses its place in values that print with one of these, since it departs from the RFCs.
constexpr std::string_view kMisreadByTshark[] = {
    // It does not read these arms.
    "oc_delegate_stateid", "ond_server_will_", "gdir_mincount", "logr_will_signal_layout_avail",
    // It takes 64-bit lengths for 32-bit ones.
    "adb_block_size", "sv_slice_info", "sv_stripe_info",
    // It takes this array for one opaque.
    "spi_handles[",
    // It stops after this volume.
    "sv_concat_info",
    // It is older than RFC 9754.
    "_ATTRS_DELEG"};

struct Message {
  uint32_t opcode = 0;
  std::string name;  // Such as "OP_READ reply".
  std::string text;
};

// Calls and replies alternate in the result.
std::vector<Message> MakeMessages(const Channel& channel, ByteVector& calls, ByteVector& replies) {
  constexpr int kRounds = 20;
  Entropy entropy(1);
  std::vector<Message> messages;
  const Type& opcodes = *FindType(channel.argop)->fields[0].type;
  for (const auto& [name, value] : opcodes.enumerators) {
    if (std::count(std::begin(kUnknownToTshark), std::end(kUnknownToTshark), name) != 0) continue;
    const auto opcode = static_cast<uint32_t>(value);
    for (int i = 0; i < 2 * kRounds; ++i) {
      const bool is_reply = i % 2 != 0;
      const auto xid = static_cast<uint32_t>(messages.size() / 2 + 1);
      const Type& type = *FindType(is_reply ? channel.resop : channel.argop);
      const ByteVector operation = ArbitraryEncoding(type, entropy, {.arms = {{&type, opcode}}});
      messages.push_back(
          {opcode, std::string(name) + (is_reply ? " reply" : " call"), Print(type, operation)});
      const ByteVector body = EncodeCompound(channel, is_reply, operation);
      if (is_reply) {
        AppendRecord(replies, {xid, 1, 0, 0, 0, 0}, body);
      } else {
        AppendRecord(calls, {xid, 0, 2, channel.program, channel.version, 1, 0, 0, 0, 0}, body);
      }
    }
  }
  return messages;
}

void CheckEveryOperation(const Channel& channel, size_t known_operations) {
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  ByteVector calls;
  ByteVector replies;
  const std::vector<Message> messages = MakeMessages(channel, calls, replies);
  const Dissection seen = Dissect(calls, replies, {channel.opcode_field, "_ws.malformed"});
  ASSERT_EQ(seen.error, "");
  ASSERT_EQ(seen.messages.size(), messages.size());

  std::set<std::string> well_formed;
  for (size_t i = 0; i < messages.size(); ++i) {
    const Message& message = messages[i];
    const std::vector<std::string>& opcodes = seen.messages[i].fields.at(channel.opcode_field);
    const bool malformed = !seen.messages[i].fields.at("_ws.malformed").empty();
    ASSERT_FALSE(opcodes.empty()) << message.text;
    EXPECT_EQ(opcodes.front(), std::to_string(message.opcode)) << message.text;
    if (!malformed) well_formed.insert(message.name);
    const auto appears = [&](std::string_view word) {
      return message.text.find(word) != std::string::npos;
    };
    if (std::any_of(std::begin(kMisreadByTshark), std::end(kMisreadByTshark), appears)) continue;
    EXPECT_FALSE(malformed) << message.text;
    EXPECT_TRUE(opcodes.size() >= 2 && opcodes.back() == std::to_string(channel.marker))
        << message.text;
  }
  EXPECT_EQ(well_formed.size(), 2 * known_operations);
}

TEST(Tshark, DissectsEveryOperationThatItKnows) {
  CheckEveryOperation({kNfs4Program, kNfsV4, "nfs_argop4", "nfs_resop4", "nfs.opcode",
                       static_cast<uint32_t>(NfsOpnum4::kSavefh)},
                      71);
}

TEST(Tshark, DissectsEveryCallbackThatItKnows) {
  CheckEveryOperation({kNfs4Callback, kNfsCb, "nfs_cb_argop4", "nfs_cb_resop4", "nfs.cb.operation",
                       static_cast<uint32_t>(NfsCbOpnum4::kIllegal)},
                      7);
}

// tshark does not report bytes left over, so it must also find each message malformed once its
// last word is gone.
TEST(Tshark, DissectsEveryProcedureOfNfs3ToItsEnd) {
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  Entropy entropy(1);
  ByteVector streams[2];
  std::vector<std::string> texts;
  std::vector<bool> is_cut;
  for (const internal::Procedure& procedure : internal::Procedures()) {
    if (procedure.version != 3 || procedure.number == 0) continue;
    for (int round = 0; round < 20; ++round) {
      ByteVector bodies[2];
      for (const int side : {0, 1}) {
        const Type* type = side == 0 ? procedure.arguments : procedure.results;
        if (type != nullptr) bodies[side] = ArbitraryEncoding(*type, entropy);
      }
      for (const size_t cut : {0, 4}) {
        const auto xid = static_cast<uint32_t>(texts.size() / 2 + 1);
        const auto body = [&](int side, const Type* type) {
          texts.push_back(type != nullptr ? Print(*type, bodies[side]) : "");
          // It does not look into a body of no bytes.
          is_cut.push_back(cut != 0 && bodies[side].size() > cut);
          return ByteSpan(bodies[side]).first(bodies[side].size() - (is_cut.back() ? cut : 0));
        };
        AppendRecord(streams[0], {xid, 0, 2, procedure.program, 3, procedure.number, 0, 0, 0, 0},
                     body(0, procedure.arguments));
        AppendRecord(streams[1], {xid, 1, 0, 0, 0, 0}, body(1, procedure.results));
      }
    }
  }
  const Dissection seen = Dissect(streams[0], streams[1], {"_ws.malformed"});
  ASSERT_EQ(seen.error, "");
  ASSERT_EQ(texts.size(), (21 + 5) * 20 * 4u);
  for (size_t i = 0; i < texts.size(); ++i) {
    EXPECT_EQ(!seen.messages[i].fields.at("_ws.malformed").empty(), is_cut[i]) << texts[i];
  }
}

// It passes over attributes by their length, so only their values show that it agrees.
TEST(Tshark, ReadsTheValuesOfTheNewerAttributes) {
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  ByteVector hint;
  for (const uint32_t word : {0, 512}) AppendWord(hint, word);
  const ThresholdItem4 thresholds[] = {{Layouttype4::kFlexFiles, {1}, Bytes(hint)}};
  Attributes attributes;
  attributes.set_mdsthreshold({thresholds});
  attributes.set_offline(true);
  attributes.set_time_deleg_access({11, 12});
  attributes.set_time_deleg_modify({13, 14});
  std::byte scratch[128];
  ByteVector result;
  ASSERT_TRUE(internal::EncodeToVector(NfsResop4::Getattr(Getattr4Res::Ok(
                                           {MakeFattr4(attributes, scratch).value_or(Fattr4{})})),
                                       result)
                  .ok());
  ByteVector calls;
  ByteVector replies;
  const auto getattr = static_cast<uint32_t>(NfsOpnum4::kGetattr);
  AppendRecord(calls, {1, 0, 2, kNfs4Program, 4, 1, 0, 0, 0, 0, 0, 2, 1, getattr, 0}, {});
  AppendRecord(replies, {1, 1, 0, 0, 0, 0, 0, 0, 1}, result);
  const std::map<std::string, std::vector<std::string>> expected = {
      {"nfs.layouttype", {"4"}},
      {"nfs.fattr4_offline", {"1"}},
      {"nfs.nfstime4.seconds", {"11", "13"}},
      {"nfs.nfstime4.nseconds", {"12", "14"}}};
  std::vector<std::string> fields;
  fields.reserve(expected.size());
  for (const auto& [field, values] : expected) fields.push_back(field);
  const Dissection seen = Dissect(calls, replies, fields);
  ASSERT_EQ(seen.messages.size(), 2u) << seen.error;
  for (const auto& [field, values] : expected)
    EXPECT_EQ(seen.messages[1].fields.at(field), values) << field;
}

TEST(Tshark, ReportsAMessageThatIsCutShort) {
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  ByteVector calls;
  const auto read = static_cast<uint32_t>(NfsOpnum4::kRead);
  const auto write = static_cast<uint32_t>(NfsOpnum4::kWrite);
  // The first is larger than a packet.
  AppendRecord(
      calls, {1, 0, 2, kNfs4Program, 4, 1, 0, 0, 0, 0, 0, 2, 1, write, 0, 0, 0, 0, 0, 0, 0, 200000},
      ByteVector(200000));
  AppendRecord(calls, {2, 0, 2, kNfs4Program, 4, 1, 0, 0, 0, 0, 0, 2, 1, read, 0}, {});
  const Dissection seen = Dissect(calls, {}, {"nfs.write.data_length"});
  ASSERT_EQ(seen.malformed.size(), 1u) << seen.error;
  EXPECT_TRUE(seen.malformed[0].starts_with("message 1: ")) << seen.malformed[0];
  EXPECT_EQ(seen.messages[0].fields.at("nfs.write.data_length"),
            std::vector<std::string>{"200000"});
}

// Collects where a message has padding that is not zero, outside the bodies that are kept whole.
class PaddingFinder final : public internal::Visitor {
 public:
  void Opaque(std::string_view /*name*/, bool /*is_text*/, ByteSpan /*bytes*/,
              ByteSpan padding) override {
    for (const std::byte& byte : padding) found.push_back(&byte);
  }

  std::vector<const std::byte*> found;
};

// Returns the size of the value at the start of `bytes`.
size_t CheckCaptured(std::string_view name, ByteSpan bytes) {
  const Recoded result = Recode(TypedCodecOf(name), bytes);
  EXPECT_TRUE(result.error.ok()) << name << ": " << ToString(result.error);
  EXPECT_EQ(Recode(TypedCodecOf(name), bytes, 61).bytes, result.bytes) << name;

  PaddingFinder padding;
  const internal::WalkResult walked = WalkPrefix(*FindType(name), {}, bytes, 0, padding);
  EXPECT_EQ(walked.end, result.consumed) << name;
  for (const internal::WalkFault& warning : walked.warnings) ADD_FAILURE() << warning.ToString();

  ByteVector expected(bytes.begin(), bytes.begin() + result.consumed);
  for (const std::byte* byte : padding.found) {
    const auto offset = static_cast<size_t>(byte - bytes.data());
    if (offset < result.bytes.size() && result.bytes[offset] == std::byte{}) expected[offset] = {};
  }
  EXPECT_TRUE(result.bytes == expected) << name;
  return result.consumed;
}

void CheckCapture(const std::string& name, size_t least_calls) {
  const std::string path = "tests/captures/" + name;
  const auto calls = ReadWholeFile(path + ".calls");
  const auto replies = ReadWholeFile(path + ".replies");
  ASSERT_TRUE(calls && replies) << path;

  const auto exchanges =
      capture::ListExchanges(internal::AsBytes(*calls), internal::AsBytes(*replies));
  EXPECT_GE(exchanges.size(), least_calls);
  for (const capture::Exchange& exchange : exchanges) {
    ASSERT_TRUE(exchange.call && exchange.reply);
    constexpr size_t kProcedureOffset = 20;
    const bool is_null = WordAt(exchange.call->bytes(), kProcedureOffset) == 0;
    const std::string prefix = exchange.call->place.stream == 1 ? "CB_COMPOUND4" : "COMPOUND4";
    for (const auto& [record, suffix] :
         {std::pair(*exchange.call, "args"), {*exchange.reply, "res"}}) {
      SCOPED_TRACE(std::string(suffix) + " at offset " + std::to_string(record.place.offset));
      ASSERT_EQ(record.damage, capture::Damage::kNone);
      const ByteSpan message = record.bytes();
      const ByteSpan body = message.subspan(CheckCaptured("rpc_msg", message));
      EXPECT_EQ(is_null ? 0 : CheckCaptured(prefix + suffix, body), body.size());
    }
  }
}

TEST(LinuxCapture, V42DecodesAndEncodesToTheSameBytes) { CheckCapture("v4.2", 114); }

TEST(LinuxCapture, BlockLayoutDecodesAndEncodesToTheSameBytes) { CheckCapture("block-layout", 92); }

}  // namespace
}  // namespace nfsxdr::testing
