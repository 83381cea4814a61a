// What the nfsxdr command reads: hex, JSON, values to print, and saved streams.

#include <cstdio>
#include <string>
#include <string_view>

#include "nfsxdr/capture/input/hex.h"
#include "nfsxdr/capture/input/input.h"
#include "nfsxdr/capture/streams.h"
#include "nfsxdr/cli/rpc_printer.h"
#include "nfsxdr/json/json_to_xdr.h"
#include "nfsxdr/json/json_writer.h"
#include "nfsxdr/print/print.h"
#include "nfsxdr/rpc/rpc.h"
#include "nfsxdr/testing/arbitrary.h"
#include "nfsxdr/testing/geometry.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/text_writer.h"
#include "nfsxdr/walk/wire.h"
#include "tests/fuzz/entry_points.h"
#include "tests/support/require.h"

namespace nfsxdr::testing {
namespace {

using internal::AsText;

constexpr const char* kTypes[] = {"COMPOUND4args", "COMPOUND4res", "fattr4", "rpc_msg", "layout4"};

// How one tool writes a line of 16 bytes.
struct HexStyle {
  const char* offset;
  const char* even_byte;
  const char* odd_byte;
  const char* end;
};
constexpr HexStyle kHexStyles[] = {{"", "%02x", "%02X ", "# note\r\n"},
                                   {"", "%02x:", "%02x-", "\n"},
                                   {"  ", "0x%x, ", "0x%02x, ", "// note\n"},
                                   {"\"", "\\x%02x", "\\x%02x", "\"\n"},
                                   {"%08x: ", "%02x", "%02x ", " ................\n"},
                                   {"\t0x%04x:  ", "%02x", "%02x ", "\n"},
                                   {"%04x   ", "%02x ", "%02x ", "  ................\n"},
                                   {"%08x  ", "%02x ", "%02x ", " |................|\n"},
                                   {"%07o", " %02x", " %02x", "\n"}};

Encoding MakeHex(Entropy& entropy) {
  const HexStyle& style = entropy.Pick(kHexStyles);
  std::string text;
  const auto print = [&](const char* format, uint64_t number) {
    char piece[32];
    text.append(piece, std::snprintf(piece, sizeof piece, format, static_cast<unsigned>(number)));
  };
  for (uint64_t line = 0, lines = 1 + entropy.UpTo(3); line < lines; ++line) {
    print(style.offset, 16 * line);
    for (int i = 0; i < 16; ++i)
      print(i % 2 == 0 ? style.even_byte : style.odd_byte, entropy.Bits(8));
    text.append(style.end);
    if (!entropy.OneIn(6)) continue;
    text.append("*\n");
    ++line;
  }
  const uint64_t form = entropy.UpTo(7);
  if (form > 2) return ToVector(text);
  if (form == 2) return ToVector(text.insert(0, "\xef\xbb\xbf"));
  std::string wide = form == 0 ? "\xff\xfe" : "\xfe\xff";
  for (const char letter : text)
    wide.append({form == 0 ? letter : '\0', form == 0 ? '\0' : letter});
  return ToVector(wide);
}

void RunHex(const EntryPoint&, Encoding& file, Entropy&) {
  NFSXDR_REQUIRE(capture::ParseHex(internal::ToHex(file)).value_or(Encoding()) == file);
  const absl::Status status =
      capture::ReadInput(*capture::OpenMemory({"", file, nullptr}), capture::InputFormat::kHex)
          .status();
  NFSXDR_REQUIRE(status.ok() || !status.message().empty());
}

// Empty unless the bytes are a whole value.
std::string JsonOf(const schema::Type& type, const Encoding& bytes) {
  std::string json;
  internal::JsonWriter writer(json);
  return internal::WalkAll(type, "", bytes, 0, writer).error ? std::string() : json;
}

void RunValue(const EntryPoint& self, Encoding& bytes, Entropy&) {
  NFSXDR_REQUIRE(internal::IsUtf8(Print(*self.type, bytes)));
  const std::string json = JsonOf(*self.type, bytes);
  if (json.empty()) return;
  const auto again = internal::XdrFromJson(*self.type, json);
  NFSXDR_REQUIRE(again.ok() && *again == bytes);
}

// The first byte picks the type.
Encoding MakeJson(Entropy& entropy) {
  const auto index = static_cast<size_t>(entropy.UpTo(std::size(kTypes) - 1));
  const schema::Type& type = *schema::FindType(kTypes[index]);
  std::string json = JsonOf(type, ArbitraryEncoding(type, entropy, {.max_elements = 1}));
  return ToVector(json.insert(0, 1, static_cast<char>(index)));
}

void RunJson(const EntryPoint&, Encoding& input, Entropy&) {
  if (input.empty()) return;
  const schema::Type& type =
      *schema::FindType(kTypes[std::to_integer<size_t>(input[0]) % std::size(kTypes)]);
  const auto bytes = internal::XdrFromJson(type, AsText(input).substr(1));
  NFSXDR_REQUIRE(bytes.ok() ? !JsonOf(type, *bytes).empty() : !bytes.status().message().empty());
}

template <class Header>
void AppendRecord(Encoding& stream, const Header& header, const char* type, Entropy& entropy) {
  Encoding message = EncodeBothWays(entropy, header);
  internal::Append(message,
                   ArbitraryEncoding(*schema::FindType(type), entropy, {.max_elements = 1}));
  const auto first = static_cast<uint32_t>(entropy.OneIn(4) ? entropy.UpTo(message.size()) : 0);
  internal::AppendWord(stream, first);
  internal::Append(stream, std::span(message).first(first));
  internal::AppendWord(stream, 0x80000000 | static_cast<uint32_t>(message.size() - first));
  internal::Append(stream, std::span(message).subspan(first));
}

// The first word says where the client's stream ends and the server's starts.
Encoding MakeStreams(Entropy& entropy) {
  Encoding calls(4);
  Encoding replies;
  for (auto xid = static_cast<uint32_t>(1 + entropy.UpTo(2)); xid != 0; --xid) {
    const bool back = entropy.OneIn(4);
    const CallHeader call = {.xid = xid,
                             .prog = back ? 0x40000000U : 100003U,
                             .vers = back ? 1U : 4U,
                             .proc = entropy.OneIn(8) ? 0U : 1U,
                             .cred = {.flavor = entropy.OneIn(8) ? AuthFlavor{6} : AuthFlavor{}}};
    AppendRecord(back ? replies : calls, call, back ? "CB_COMPOUND4args" : "COMPOUND4args",
                 entropy);
    AppendRecord(back ? calls : replies, ReplyHeader{.xid = xid},
                 back ? "CB_COMPOUND4res" : "COMPOUND4res", entropy);
  }
  internal::SetWordAt(calls, 0,
                      entropy.OneIn(8) ? UINT32_MAX : static_cast<uint32_t>(calls.size() - 4));
  internal::Append(calls, replies);
  return calls;
}

void RunStreams(const EntryPoint&, Encoding& input, Entropy&) {
  if (input.size() < 4) return;
  const size_t edge = internal::WordAt(input, 0);
  const Encoding streams[] = {ToVector(Bytes(input).Slice(4, edge)),
                              ToVector(Bytes(input).Slice(4).Slice(edge))};
  std::string text;
  internal::TextWriter writer(text);
  for (const capture::Exchange& exchange : capture::ListExchanges(streams[0], streams[1])) {
    cli::PrintExchange(exchange, writer,
                       [&](const capture::Place& place, const internal::WalkResult& result) {
                         if (!result.error) return;
                         NFSXDR_REQUIRE(result.error->offset <= streams[place.stream].size());
                         text.append(result.error->ToString());
                       });
  }
  NFSXDR_REQUIRE(internal::IsUtf8(text));
}

}  // namespace

std::vector<EntryPoint> EntryPoints() {
  std::vector<EntryPoint> all;
  for (const char* name : kTypes) {
    all.push_back({schema::FindType(name), RunValue});
    all.push_back({nullptr, RunHex, MakeHex});
    all.push_back({nullptr, RunJson, MakeJson});
  }
  all.insert(all.end(), 3, {nullptr, RunStreams, MakeStreams});
  return all;
}

}  // namespace nfsxdr::testing
