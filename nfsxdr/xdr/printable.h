// Makes text from a peer, a file or a user safe to print.

#ifndef NFSXDR_XDR_PRINTABLE_H_
#define NFSXDR_XDR_PRINTABLE_H_

#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

namespace nfsxdr {
namespace internal {

struct Utf8Character {
  size_t length = 0;  // Zero if the text does not start with valid UTF-8.
  char32_t code = 0;
};

// `text` must not be empty. Surrogates and overlong forms are not valid.
constexpr Utf8Character FirstUtf8Character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(lead));
  if (length == 0) return {1, lead};
  if (length == 1 || length > 4 || length > text.size()) return {};
  char32_t code = lead & (0x7fU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return {};
    code = code << 6 | static_cast<char32_t>(next & 0x3f);
  }
  constexpr char32_t kLeast[] = {0x80, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  if (code < kLeast[length - 2] || code > 0x10ffff || is_surrogate) return {};
  return {length, code};
}

// The first and last code of each range, in order: Unicode 15's general categories Cc, Cf, Zl and
// Zp, and its Default_Ignorable_Code_Point.
inline constexpr char32_t kUnprintable[][2] = {
    {0x0, 0x1f},        {0x7f, 0x9f},       {0xad, 0xad},       {0x34f, 0x34f},
    {0x600, 0x605},     {0x61c, 0x61c},     {0x6dd, 0x6dd},     {0x70f, 0x70f},
    {0x890, 0x891},     {0x8e2, 0x8e2},     {0x115f, 0x1160},   {0x17b4, 0x17b5},
    {0x180b, 0x180f},   {0x200b, 0x200f},   {0x2028, 0x202e},   {0x2060, 0x206f},
    {0x3164, 0x3164},   {0xfe00, 0xfe0f},   {0xfeff, 0xfeff},   {0xffa0, 0xffa0},
    {0xfff0, 0xfffb},   {0x110bd, 0x110bd}, {0x110cd, 0x110cd}, {0x13430, 0x1343f},
    {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe0fff}};

constexpr bool IsPrintable(char32_t code) {
  for (const auto& range : kUnprintable) {
    if (code <= range[1]) return code < range[0];
  }
  return true;
}

}  // namespace internal

// `text` as one line that cannot control a terminal, or hide or reorder what is shown. Harmless
// UTF-8 stays as it is. Each byte of a control character, of an invisible or formatting character,
// or of what is not UTF-8 becomes \xNN. Backslashes stay, so a second call changes nothing.
inline std::string Printable(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string printable;
  printable.reserve(text.size());
  while (!text.empty()) {
    const internal::Utf8Character next = internal::FirstUtf8Character(text);
    if (next.length != 0 && internal::IsPrintable(next.code)) {
      printable.append(text.substr(0, next.length));
      text.remove_prefix(next.length);
    } else {
      const size_t byte = static_cast<unsigned char>(text[0]);
      printable.append({'\\', 'x', kDigits[byte >> 4], kDigits[byte & 15]});
      text.remove_prefix(1);
    }
  }
  return printable;
}

}  // namespace nfsxdr

#endif  // NFSXDR_XDR_PRINTABLE_H_
