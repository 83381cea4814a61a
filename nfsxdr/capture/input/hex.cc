#include "nfsxdr/capture/input/hex.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::capture {
namespace {

using ByteVector = std::vector<std::byte>;

constexpr std::string_view kBlanks = " \t\f\v";
constexpr std::string_view kLineEnds = "\r\n";
constexpr size_t kNone = std::string_view::npos;

// Each of these removes what it returns from the front of `text`.
std::string_view Take(std::string_view& text, size_t count) {
  const std::string_view front = text.substr(0, count);
  text.remove_prefix(front.size());
  return front;
}
bool TakePrefix(std::string_view& text, std::string_view prefix) {
  return text.starts_with(prefix) && !Take(text, prefix.size()).empty();
}
std::string_view TakeBlanks(std::string_view& text) {
  return Take(text, text.find_first_not_of(kBlanks));
}
std::string_view TakeDigits(std::string_view& text) {
  return Take(text,
              std::find_if_not(text.begin(), text.end(), absl::ascii_isxdigit) - text.begin());
}

// The next line that holds more than blanks or a comment, trimmed. Empty at the end.
std::string_view TakeLine(std::string_view& text) {
  while (!text.empty()) {
    std::string_view line = Take(text, text.find_first_of(kLineEnds));
    Take(text, 1);
    TakeBlanks(line);
    if (line.empty() || line.starts_with('#') || line.starts_with("//")) continue;
    return line.substr(0, line.find_last_not_of(kBlanks) + 1);
  }
  return text;
}

void AppendDigits(std::string_view digits, ByteVector& bytes) {
  while (!digits.empty()) {
    const std::string_view pair = Take(digits, 2);
    uint8_t byte = 0;
    std::from_chars(pair.data(), pair.data() + pair.size(), byte, 16);
    bytes.push_back(std::byte{byte});
  }
}

// `at` is a part of `text`.
absl::Status ErrorAt(std::string_view text, std::string_view at, std::string_view cause) {
  const std::string_view before = text.substr(0, at.data() - text.data());
  const auto lines = std::max(std::count(before.begin(), before.end(), '\n'),
                              std::count(before.begin(), before.end(), '\r'));
  const size_t column = before.size() - (before.find_last_of(kLineEnds) + 1);
  return absl::InvalidArgumentError(
      absl::StrFormat("line %d, column %d: %s", lines + 1, column + 1, cause));
}

absl::Status NotHex(std::string_view text, std::string_view at) {
  const std::string_view word = at.substr(0, at.find_first_of(" \t\r\n"));
  return ErrorAt(text, at, internal::QuoteStart(word) + " is not hex");
}

// ---- Digits with separators between them, perhaps as an array or a string in source code.

bool TakeComment(std::string_view& rest) {
  if (rest.starts_with('#') || rest.starts_with("//")) {
    Take(rest, rest.find_first_of(kLineEnds));
    return true;
  }
  const size_t end = rest.starts_with("/*") ? rest.find("*/", 2) : kNone;
  return end != kNone && !Take(rest, end + 2).empty();
}

// Steps over the start of an array of bytes, `char packet[] =`, or the length that xxd -i adds.
bool TakeDeclaration(std::string_view& rest) {
  std::string_view after = rest;
  if (TakePrefix(after, "unsigned int ")) {
    if (!Take(after, after.find(' ')).ends_with("_len") || !TakePrefix(after, " = ")) return false;
    TakeDigits(after);
  } else {
    for (const char* word : {"static ", "const ", "unsigned "}) TakePrefix(after, word);
    if (!TakePrefix(after, "char ") && !TakePrefix(after, "uint8_t ")) return false;
    Take(after, after.find_first_of("=\r\n"));
    if (!TakePrefix(after, "=")) return false;
  }
  rest = after;
  return true;
}

class PlainHex {
 public:
  explicit PlainHex(std::string_view text) : text_(text), rest_(text) {}

  absl::StatusOr<ByteVector> Parse() {
    while (!rest_.empty()) {
      if (absl::Status status = TakeToken(); !status.ok()) return status;
    }
    if (is_source_code_ && !first_bare_.empty()) {
      return Error(first_bare_, "has no 0x, so in source code it is not hex");
    }
    if (has_long_number_ && !first_lone_digit_.empty()) {
      return Error(first_lone_digit_, "is among longer numbers; give all of its digits");
    }
    return std::move(bytes_);
  }

 private:
  absl::Status Error(std::string_view at, std::string_view cause) const {
    return ErrorAt(text_, at, internal::QuoteStart(at).append(" ").append(cause));
  }

  absl::Status TakeToken() {
    const char next = rest_[0];
    const auto is_one_of = [&](std::string_view set) { return set.find(next) != kNone; };
    if (is_one_of("\"'`")) {
      const std::string_view inside = rest_.substr(1, rest_.find(next, 1) - 1);
      if (inside.find("\\x") != kNone) return TakeString(inside);
      Take(rest_, 1);
    } else if (is_one_of(" \t\f\v\r\n,;") || rest_.starts_with("\\\n") ||
               rest_.starts_with("\\\r")) {
      Take(rest_, 1);
    } else if (is_one_of("{}[]()")) {
      is_source_code_ = true;
      Take(rest_, 1);
    } else if (TakeDeclaration(rest_)) {
      is_source_code_ = true;
    } else if (next == '-') {
      return ErrorAt(text_, rest_, "a byte cannot be negative; a dash may only follow digits");
    } else if (!TakeComment(rest_)) {
      return TakeNumber();
    }
    return absl::OkStatus();
  }

  // Any other character in the string would be a byte too, even a space or a digit.
  absl::Status TakeString(std::string_view inside) {
    is_source_code_ = true;
    Take(rest_, inside.size() + 2);
    while (!inside.empty()) {
      if (TakePrefix(inside, "\\\n") || TakePrefix(inside, "\\\r\n")) continue;
      const std::string_view start = inside;
      const std::string_view digits = TakePrefix(inside, "\\x") ? TakeDigits(inside) : "";
      if (digits.empty() || digits.size() > 2) {
        return ErrorAt(text_, start, "each byte of a string must be written as \\xNN");
      }
      AppendDigits(digits, bytes_);
    }
    return absl::OkStatus();
  }

  absl::Status TakeNumber() {
    constexpr size_t kShortestWrappedLine = 16;
    const std::string_view start = rest_;
    const bool escaped = TakePrefix(rest_, "\\x");
    const bool prefixed = escaped || TakePrefix(rest_, "0x") || TakePrefix(rest_, "0X");
    std::string digits(TakeDigits(rest_));
    // A long run may have been wrapped in the middle of a byte.
    while (digits.size() % 2 != 0 && digits.size() >= kShortestWrappedLine &&
           !Take(rest_, rest_.find_first_not_of(kLineEnds)).empty()) {
      digits += TakeDigits(rest_);
    }
    if (digits.empty() || (escaped && digits.size() > 2) ||
        (!rest_.empty() && absl::ascii_isalpha(rest_[0]))) {
      return NotHex(text_, start);
    }
    const std::string_view number = start.substr(0, start.size() - rest_.size());
    if (digits.size() % 2 != 0 && !(prefixed && digits.size() == 1)) {
      return Error(number, "has an odd number of digits");
    }
    if (rest_.starts_with(": ") || rest_.starts_with(":\t")) {
      return Error(number, "looks like an offset, but this is no dump of a known form");
    }
    if (!TakePrefix(rest_, ":") && !prefixed) TakePrefix(rest_, "-");
    is_source_code_ |= prefixed;
    has_long_number_ |= digits.size() > 2;
    if (!prefixed && first_bare_.empty()) first_bare_ = number;
    if (digits.size() == 1 && first_lone_digit_.empty()) first_lone_digit_ = number;
    AppendDigits(digits, bytes_);
    return absl::OkStatus();
  }

  std::string_view text_;
  std::string_view rest_;
  ByteVector bytes_;
  bool is_source_code_ = false;   // It has brackets, a declaration or a prefix.
  bool has_long_number_ = false;  // One of more than a byte.
  std::string_view first_bare_;   // The first number without a prefix.
  std::string_view first_lone_digit_;
};

// ---- Dumps: on each line an offset, groups of digits, and perhaps the same bytes as characters.

struct DumpLine {
  std::string_view offset;  // Empty if the line does not start with one.
  bool has_colon = false;
  size_t gap = 0;  // The blanks after the offset.
  size_t group_digits = 0;
  ByteVector bytes;
  ByteVector swapped;  // The bytes if each group is a little-endian word.
  bool has_characters = false;
  bool shows_bytes = false;    // The characters match `bytes`.
  bool shows_swapped = false;  // They match `swapped`.
  std::string_view junk;       // What is neither digits nor characters.
};

// Spaces do not count, since some tools add them and editors trim them.
bool ShowsBytes(std::string_view column, internal::ByteSpan bytes) {
  for (const char byte : internal::AsText(bytes)) {
    if (byte == ' ') continue;
    TakeBlanks(column);
    const bool found = absl::ascii_isgraph(byte)
                           ? TakePrefix(column, {&byte, 1})
                           : TakePrefix(column, ".") || TakePrefix(column, "\xc2\xb7");
    if (!found) return false;
  }
  TakeBlanks(column);
  return column.empty();
}

std::string_view Unframed(std::string_view column) {
  const bool framed = column.size() >= 2 && ((column.front() == '|' && column.back() == '|') ||
                                             (column.front() == '>' && column.back() == '<'));
  return framed ? column.substr(1, column.size() - 2) : column;
}

// Whether text that does not match the bytes could still be their characters, before an edit.
bool FitsCharacterColumn(std::string_view column, size_t bytes) {
  const auto starts_character = [](char c) { return c != ' ' && (c & 0xc0) != 0x80; };
  column = Unframed(column);
  if (column.size() > 4 * bytes) return false;  // Saves counting through a long line.
  return static_cast<size_t>(std::count_if(column.begin(), column.end(), starts_character)) <=
         bytes;
}

// Characters can look like digits, so each gap is tried as the start of their column.
DumpLine ParseDumpLine(std::string_view rest, bool expect_characters) {
  constexpr size_t kWidestLine = 256;
  DumpLine line;
  const bool prefixed = TakePrefix(rest, "0x");
  const std::string_view offset = TakeDigits(rest);
  line.has_colon = TakePrefix(rest, ":");
  line.gap = TakeBlanks(rest).size();
  const bool is_offset = offset.size() >= 4 && offset.size() <= 16 && (line.has_colon || !prefixed);
  if (!is_offset || (line.gap == 0 && !rest.empty())) return {};
  line.offset = offset;
  for (size_t gap = 0; !rest.empty();) {
    std::string_view after = rest;
    const std::string_view digits = TakeDigits(after);
    const size_t next_gap = TakeBlanks(after).size();
    const bool is_group =
        !digits.empty() && digits.size() % 2 == 0 && (next_gap != 0 || after.empty());
    if (!line.bytes.empty() && line.bytes.size() <= kWidestLine) {
      line.shows_bytes = (gap >= 2 || !is_group || expect_characters) &&
                         (ShowsBytes(rest, line.bytes) || ShowsBytes(Unframed(rest), line.bytes));
      const bool mid_line =
          gap == 2 && is_group && digits.size() == line.group_digits && line.bytes.size() < 16;
      const bool edited = gap >= 2 && !mid_line && (expect_characters || !is_group) &&
                          FitsCharacterColumn(rest, line.bytes.size());
      line.shows_swapped = (gap >= 2 || line.shows_bytes) && ShowsBytes(rest, line.swapped);
      line.has_characters = line.shows_bytes || line.shows_swapped || edited;
      if (line.has_characters) break;
    }
    if (!is_group) {
      line.junk = rest;
      break;
    }
    line.group_digits = std::max(line.group_digits, digits.size());
    AppendDigits(digits, line.bytes);
    line.swapped.insert(line.swapped.end(), line.bytes.rbegin(),
                        line.bytes.rbegin() + digits.size() / 2);
    rest = after;
    gap = next_gap;
  }
  return line;
}

// Nothing says yet whether the dump has characters. Those with a colon mostly do.
DumpLine ParseFirstLine(std::string_view source) {
  DumpLine bare = ParseDumpLine(source, false);
  if (bare.junk.empty() && !bare.has_colon) return bare;
  DumpLine with_characters = ParseDumpLine(source, true);
  return with_characters.shows_bytes ? with_characters : bare;
}

std::optional<uint64_t> ValueOf(std::string_view offset, int base) {
  uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(offset.data(), offset.data() + offset.size(), value, base);
  if (error != std::errc() || end != offset.data() + offset.size()) return {};
  return value;
}

// Plain hex may also begin with a long group, so it takes more than that to make a dump.
absl::StatusOr<bool> IsDump(std::string_view text) {
  std::string_view rest = text;
  const DumpLine first = ParseFirstLine(TakeLine(rest));
  if (first.offset.empty() || first.bytes.empty()) return false;
  if (first.has_colon || first.shows_bytes || first.offset.size() == 7) return true;
  if (first.group_digits == first.offset.size()) return false;
  const uint64_t start = *ValueOf(first.offset, 16);
  const std::string_view second = TakeLine(rest);
  if (second == "*" ||
      ValueOf(ParseDumpLine(second, false).offset, 16) == start + first.bytes.size()) {
    return true;
  }
  if (first.group_digits != 2) return false;
  if (first.offset == "0000" && first.gap >= 2) return true;  // As Wireshark starts.
  const bool is_word = first.offset.size() == 8 && (first.gap < 2 || start % 16 != 0);
  if (is_word || (start != 0 && first.gap < 2)) return false;
  return ErrorAt(text, first.offset,
                 internal::QuoteStart(first.offset) +
                     " could be an offset or data; put a colon after it, or split it into bytes");
}

absl::StatusOr<ByteVector> ParseDump(std::string_view text) {
  std::string_view rest = text;
  const DumpLine first = ParseFirstLine(TakeLine(rest));
  const bool from_od = first.offset.size() == 7 && !first.has_colon;
  if (!first.has_colon && first.group_digits > 2 && (from_od || !first.shows_bytes)) {
    return ErrorAt(text, first.offset,
                   "hexdump and od print words in the host's byte order; use hexdump -C or xxd");
  }
  const int base = from_od ? 8 : 16;
  const uint64_t start = ValueOf(first.offset, base).value_or(0);

  ByteVector bytes;
  size_t last_size = 0;
  std::string_view star;
  bool expect_characters = first.has_characters;
  // xxd -e and xxd -g4 look alike. Only their characters can tell the order of a word's bytes.
  bool has_words = false;
  bool shows_order = false;
  rest = text;
  for (std::string_view source; !(source = TakeLine(rest)).empty();) {
    if (source == "*") {
      star = source;
      continue;
    }
    const DumpLine line = ParseDumpLine(source, expect_characters);
    const std::optional<uint64_t> offset = ValueOf(line.offset, base);
    if (!offset) return ErrorAt(text, source, "this line of the dump has no offset");
    if (!line.junk.empty()) return NotHex(text, line.junk);
    if (line.shows_swapped && !line.shows_bytes) {
      return ErrorAt(text, source, "its groups are little-endian words; use xxd without -e");
    }
    has_words |= line.group_digits > 4 && line.swapped != line.bytes;
    shows_order |= line.shows_bytes && !line.shows_swapped;
    if (!std::exchange(star, {}).empty() && last_size != 0 && *offset > start) {
      if (*offset - start > kMaxBytesByRepetition) {
        return ErrorAt(text, source, "a \"*\" may fill only the first 64 MiB; dump with -v");
      }
      while (bytes.size() + last_size <= *offset - start) {
        bytes.resize(bytes.size() + last_size);
        std::copy_n(bytes.end() - 2 * last_size, last_size, bytes.end() - last_size);
      }
    }
    if (*offset != start + bytes.size()) {
      return ErrorAt(text, source,
                     absl::StrFormat("offset %s does not follow the %d bytes before it; a line is "
                                     "missing, or this is a second dump",
                                     line.offset, bytes.size()));
    }
    internal::Append(bytes, line.bytes);
    last_size = line.bytes.size();
    expect_characters = expect_characters || line.has_characters;
  }
  if (!star.empty()) return ErrorAt(text, star, "no offset says where this \"*\" ends");
  if (has_words && !shows_order) {
    return ErrorAt(text, first.offset,
                   "its groups could be little-endian words; use xxd without -e or -g");
  }
  return bytes;
}

}  // namespace

absl::StatusOr<ByteVector> ParseHex(std::string_view text) {
  // Web pages and mail turn spaces into no-break spaces.
  std::string clean;
  clean.reserve(text.size());
  while (!text.empty()) clean += TakePrefix(text, "\xc2\xa0") ? ' ' : Take(text, 1)[0];
  const absl::StatusOr<bool> is_dump = IsDump(clean);
  if (!is_dump.ok()) return is_dump.status();
  return *is_dump ? ParseDump(clean) : PlainHex(clean).Parse();
}

}  // namespace nfsxdr::capture
