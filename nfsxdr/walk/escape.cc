#include "nfsxdr/walk/escape.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "nfsxdr/xdr/printable.h"

namespace nfsxdr::internal {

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
    const size_t length = FirstUtf8Character(text).length;
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string Quote(std::string_view text) {
  std::string quoted = "\"";
  quoted.reserve(text.size() + 2);
  if (IsPlain(text)) return std::move(quoted.append(text).append(1, '"'));
  for (const char c : text) quoted.append(c == '"' || c == '\\' ? "\\" : "").push_back(c);
  return Printable(quoted) + '"';
}

std::string QuoteStart(std::string_view text) {
  constexpr size_t kMost = 60;
  return Quote(text.substr(0, kMost)) + (text.size() > kMost ? "..." : "");
}

}  // namespace nfsxdr::internal
