#include "nfsxdr/print/internal/escape.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace nfsxdr::internal {
namespace {

struct Character {
  size_t length = 0;  // Zero if the text does not start with valid UTF-8.
  char32_t code = 0;
};

Character FirstCharacter(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return {1, lead};
  if (length == 1 || length > 4 || length > text.size()) return {};
  char32_t code = lead & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | (next & 0x3f);
  }
  constexpr char32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code < 0xe000;
  if (code < kLeast[length - 2] || code > 0x10ffff || surrogate) return {};
  return {length, code};
}

bool IsHarmless(char32_t code) {
  constexpr char32_t kUnsafe[][2] = {{0, 0x1f},        {0x7f, 0x9f},     {0x61c, 0x61c},
                                     {0x200b, 0x200f}, {0x2028, 0x202e}, {0x2060, 0x206f},
                                     {0xfeff, 0xfeff}};
  return std::none_of(std::begin(kUnsafe), std::end(kUnsafe),
                      [&](const auto& range) { return code >= range[0] && code <= range[1]; });
}

}  // namespace

void AppendHex(std::string& out, ByteSpan bytes) {
  static constexpr auto kPairs = [] {
    constexpr std::string_view kDigits = "0123456789abcdef";
    std::array<std::array<char, 2>, 256> pairs = {};
    for (size_t byte = 0; byte < 256; ++byte)
      pairs[byte] = {kDigits[byte >> 4], kDigits[byte & 15]};
    return pairs;
  }();
  out.resize(out.size() + 2 * bytes.size());
  char* to = out.data() + out.size() - 2 * bytes.size();
  for (const std::byte byte : bytes) {
    std::memcpy(to, kPairs[static_cast<size_t>(byte)].data(), 2);
    to += 2;
  }
}

std::string ToHex(ByteSpan bytes) {
  std::string hex;
  AppendHex(hex, bytes);
  return hex;
}

bool IsPlain(std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
}

bool IsUtf8(std::string_view text) {
  while (!text.empty()) {
    const size_t length = FirstCharacter(text).length;
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string Quote(std::string_view text) {
  std::string quoted = "\"";
  quoted.reserve(text.size() + 2);
  if (IsPlain(text)) quoted.append(std::exchange(text, {}));
  while (!text.empty()) {
    const Character next = FirstCharacter(text);
    const bool shown = next.length != 0 && IsHarmless(next.code);
    const std::string_view piece = text.substr(0, shown ? next.length : 1);
    if (!shown) {
      quoted.append("\\x").append(ToHex(AsBytes(piece)));
    } else {
      quoted.append(piece == "\"" || piece == "\\" ? "\\" : "").append(piece);
    }
    text.remove_prefix(piece.size());
  }
  quoted += '"';
  return quoted;
}

std::string QuoteStart(std::string_view text) {
  constexpr size_t kMost = 60;
  return Quote(text.substr(0, kMost)) + (text.size() > kMost ? "..." : "");
}

}  // namespace nfsxdr::internal
