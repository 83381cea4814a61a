// `nfsxdr check` on any two streams: it ends, and its report is plain text.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "nfsxdr/check/report.h"
#include "nfsxdr/schema/schema.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/wire.h"
#include "tests/check/script.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/require.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing::script {
namespace {

std::string ArbitraryOf(const char* type, Entropy& entropy) {
  return std::string(
      internal::AsText(ArbitraryEncoding(*schema::FindType(type), entropy, {.max_elements = 2})));
}

Op ArbitraryOp(Entropy& entropy) {
  struct Kind {
    uint32_t opcode;
    const char* arguments;
    const char* result;
  };
  static constexpr Kind kKinds[] = {{18, "OPEN4args", "OPEN4res"},
                                    {26, "READDIR4args", "READDIR4res"},
                                    {43, "CREATE_SESSION4args", "CREATE_SESSION4res"},
                                    {47, "GETDEVICEINFO4args", "GETDEVICEINFO4res"},
                                    {50, "LAYOUTGET4args", "LAYOUTGET4res"},
                                    {60, "COPY4args", "COPY4res"},
                                    {68, "READ_PLUS4args", "READ_PLUS4res"},
                                    {74, "LISTXATTRS4args", "LISTXATTRS4res"}};
  const Kind& kind = entropy.Pick(kKinds);
  const uint64_t at = entropy.UpTo(9);
  const bool eof = entropy.OneIn(2);
  const Op ops[] = {Getattr(entropy.OneIn(4) ? at : 8),
                    Read(at, 8, eof, Pattern(entropy.UpTo(8), at)),
                    ReadPlus(at, 8, eof, {Data(at, Pattern(1, at)), Hole(at + 1, entropy.UpTo(8))}),
                    Seek(at, entropy.OneIn(2), eof, entropy.UpTo(9)),
                    Write("a", 1),
                    Answered(15, Opaque("copy"), Words({0})),
                    Answered(10, "", Words({0}) + Opaque("file")),
                    {ArbitraryOf("nfs_argop4", entropy), ArbitraryOf("nfs_resop4", entropy)}};
  if (!entropy.OneIn(3)) return entropy.Pick(ops);
  return Answered(kind.opcode, ArbitraryOf(kind.arguments, entropy),
                  ArbitraryOf(kind.result, entropy));
}

// Few values, so that operations agree often enough for the rules of the write path to go deep.
std::vector<Op> ArbitraryChange(Entropy& entropy) {
  const uint64_t at = entropy.UpTo(9);
  const uint64_t length = entropy.UpTo(8);
  const uint64_t verifier = entropy.UpTo(2);
  const auto getattr = [&] {
    const uint64_t size = entropy.OneIn(2) ? at + length : 8;
    return Getattr(size, entropy.UpTo(2));
  };
  constexpr const char* kNames[] = {"a", "", ".."};
  const std::string copy = std::string(32, '\0') + Hyper(0) + Hyper(at) + Hyper(length);
  const Op ops[] = {
      WriteAt(at, Pattern(length, at), verifier),
      WriteAt(at, Pattern(length), verifier),
      Read(at, 8, false, Pattern(length, at)),
      Commit(verifier),
      SetSize(at),
      Allocate(at, length),
      Deallocate(at, length),
      Answered(71, copy, Words({0})),
      Answered(60, copy + Words({1, 1, 0}),
               Words({0, 0}) + Hyper(length) + Words({0}) + Hyper(verifier) + Words({1, 1})),
      MakeDirectory(entropy.Pick(kNames), 1, verifier)};
  const Op& op = entropy.Pick(ops);
  return {getattr(), Answered(32, "", Words({0})), op, Getfh("file"), getattr()};
}

// The first word says where the client's stream ends and the server's starts.
std::vector<std::byte> MakeSession(Entropy& entropy) {
  Script script;
  const bool writes = entropy.OneIn(2);
  if (!writes) script.Add({CreateSession(200, 100)});
  for (uint32_t id = 1; writes && id <= 7; ++id) {
    std::vector<Op> ops = ArbitraryChange(entropy);
    ops.insert(ops.begin(), {Sequence(id, true), Putfh()});
    script.Add(ops);
    if (id == 2 && entropy.OneIn(2)) script.Add(ops);
  }
  for (uint32_t id = 1; !writes && (id == 1 || !entropy.OneIn(3)); ++id) {
    script.Add(
        {Sequence(id, entropy.OneIn(4)), Putfh(), ArbitraryOp(entropy), ArbitraryOp(entropy)});
  }
  const std::string input =
      Words({static_cast<uint32_t>(script.calls.size())}) + script.calls + script.replies;
  const internal::ByteSpan bytes = internal::AsBytes(input);
  return {bytes.begin(), bytes.end()};
}

bool IsPlainText(const std::string& text) {
  const auto is_control = [](unsigned char c) { return (c < ' ' && c != '\n') || c == 0x7f; };
  return internal::IsUtf8(text) && std::ranges::none_of(text, is_control);
}

void Run(internal::ByteSpan input) {
  if (input.size() < 4) return;
  const std::string_view streams = internal::AsText(input).substr(4);
  const size_t edge = std::min<size_t>(internal::WordAt(input, 0), streams.size());
  const Script script = {.calls = std::string(streams.substr(0, edge)),
                         .replies = std::string(streams.substr(edge))};
  const std::string start = Pattern(5);
  const check::LocalCopy copy = {"copy", "--file", 8, {{0, internal::AsBytes(start)}}, nullptr};
  const check::Findings findings =
      script.Check(edge % 8 == 0 ? &copy : nullptr,
                   edge % 3 == 0 ? check::Writers::kOnlyTheTraffic : check::Writers::kAnyone);
  const std::string text = AsText(findings);
  NFSXDR_REQUIRE(IsPlainText(text) && IsPlainText(AsJson(findings)));
  NFSXDR_REQUIRE(findings.replies() != 0 || VerdictOf(findings) != check::Verdict::kPassed);
  NFSXDR_REQUIRE(VerdictOf(findings) == check::Verdict::kNone ||
                 text.find("Not judged:") != std::string::npos);
}

}  // namespace
}  // namespace nfsxdr::testing::script

NFSXDR_FUZZ_SEEDS(nfsxdr::testing::script::MakeSession)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  nfsxdr::testing::script::Run(std::as_bytes(std::span(data, size)));
  return 0;
}
