#include "nfsxdr/walk/text_writer.h"

#include <algorithm>

#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/line.h"
#include "nfsxdr/walk/selectors.h"

namespace nfsxdr::internal {
namespace {

using schema::Kind;

// The schema calls all of these plain numbers, but nobody reads them in decimal.
bool ReadsBestInHex(std::string_view name, std::string_view type) {
  const auto is_one_of = [](std::string_view text, const auto&... words) {
    return ((text == words) || ...);
  };
  using namespace std::string_view_literals;
  return name.ends_with("flags") ||
         is_one_of(name, "xid"sv, "access"sv, "supported"sv, "share_access"sv, "share_deny"sv,
                   "nflh_care"sv, "wda_want"sv, "sbv_pr_key"sv) ||
         is_one_of(type, "clientid4"sv, "aceflag4"sv, "acemask4"sv, "aclflag4"sv, "nfl_util4"sv);
}

// What a bit means depends on the field that holds the bitmap. Empty if there is no name for it.
std::string_view BitName(std::string_view field, uint64_t bit) {
  if (field.find("attr") != std::string_view::npos) {
    for (const schema::BodyCase& attribute : schema::Attributes()) {
      if (attribute.value == bit) return attribute.name;
    }
  }
  constexpr std::string_view kEnumOfField[][2] = {
      {"spo_must_enforce", "nfs_opnum4"},
      {"spo_must_allow", "nfs_opnum4"},
      {"iaa_hints", "IO_ADVISE_type4"},
      {"ior_hints", "IO_ADVISE_type4"},
      {"gdda_notification_types", "notify_type4"},
      {"gddr_notification", "notify_type4"},
      {"gdia_notify_types", "notify_deviceid_type4"},
      {"gdir_notification", "notify_deviceid_type4"},
      {"oa_share_access", "open_args_share_access4"},
      {"oa_share_deny", "open_args_share_deny4"},
      {"oa_share_access_want", "open_args_share_access_want4"},
      {"oa_open_claim", "open_args_open_claim4"},
      {"oa_create_mode", "open_args_createmode4"},
  };
  for (const auto& [name, type] : kEnumOfField) {
    if (name == field && bit <= INT32_MAX) {
      return schema::EnumeratorName(*schema::FindType(type), static_cast<int32_t>(bit));
    }
  }
  return {};
}

std::string OpaqueText(ByteSpan bytes) {
  if (bytes.empty()) return "(0 bytes)";
  const ByteSpan shown = bytes.first(std::min(bytes.size(), TextWriter::kMaxShownBytes));
  std::string text;
  text.reserve(3 * shown.size() + 32);
  AppendHex(text, shown);
  if (shown.size() < bytes.size()) text += "...";
  text.append(" (").append(std::to_string(bytes.size()));
  text += bytes.size() == 1 ? " byte)" : " bytes)";
  const std::string_view chars = AsText(shown);
  const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\t'; };
  if (std::all_of(chars.begin(), chars.end(), is_text)) text.append(" ").append(Quote(chars));
  return text;
}

}  // namespace

std::string_view TextWriter::NextLabel(std::string_view name) {
  Level& level = levels_.back();
  if (!level.is_array) return name;
  element_label_.clear();
  AppendIndented(element_label_, 0, {level.label, "[", Digits(level.count++).text(), "]"});
  return element_label_;
}

void TextWriter::Line(std::string_view label, std::string_view value, std::string_view prefix) {
  if (drain_ != nullptr && out_.size() >= kDrainSize) drain_(out_);
  const std::string_view colon(": ", label.empty() ? 0 : (value.empty() ? 1 : 2));
  AppendIndented(out_, levels_.back().indent, {label, colon, prefix, value, "\n"});
}

void TextWriter::BeginObject(std::string_view name, bool wrapper) {
  const std::string_view label = NextLabel(name);
  const bool has_line = !wrapper && !label.empty();
  if (has_line) Line(label, {});
  levels_.push_back({.indent = levels_.back().indent + (has_line ? 2 : 0)});
}

void TextWriter::EndObject() { levels_.pop_back(); }

void TextWriter::BeginArray(std::string_view name) {
  levels_.push_back(
      {.indent = levels_.back().indent, .is_array = true, .label = std::string(NextLabel(name))});
}

void TextWriter::EndArray() {
  if (levels_.back().count == 0) Line(levels_.back().label, "[]");
  levels_.pop_back();
}

void TextWriter::Absent(std::string_view name) { Line(NextLabel(name), "null"); }

void TextWriter::Number(std::string_view name, const schema::Type& type, uint64_t bits) {
  const std::string_view label = NextLabel(name);
  if (type.kind == Kind::kBool) return Line(label, bits != 0 ? "true" : "false");
  if (type.kind == Kind::kEnum) {
    const std::string_view declared = schema::EnumeratorName(type, static_cast<int32_t>(bits));
    if (!declared.empty()) return Line(label, declared);
  } else if (type.name.ends_with("_mode") || type.name == "mode4" || type.name == "mode3") {
    return Line(label, Digits(bits, 8).text(), bits != 0 ? "0" : "");
  } else if (ReadsBestInHex(name, type.name)) {
    return Line(label, Digits(bits, 16).text(), "0x");
  }
  const bool is_unsigned = type.kind == Kind::kUint32 || type.kind == Kind::kUint64;
  Line(label, (is_unsigned ? Digits(bits) : Digits(static_cast<int64_t>(bits))).text());
}

void TextWriter::Opaque(std::string_view name, bool is_text, ByteSpan bytes, ByteSpan padding) {
  std::string text = is_text ? Quote(AsText(bytes)) : OpaqueText(bytes);
  if (!padding.empty()) text.append(" (padding ").append(ToHex(padding)).append(")");
  Line(NextLabel(name), text);
}

void TextWriter::Bitmap(std::string_view name, ByteSpan words) {
  std::string text = "{";
  size_t count = 0;
  ForEachBit(words, [&](uint64_t bit) {
    if (count != 0) text += ", ";
    const std::string_view bit_name = count == kMaxShownBits ? "..." : BitName(name, bit);
    text += bit_name.empty() ? Digits(bit).text() : bit_name;
    return ++count <= kMaxShownBits;
  });
  text.append("} (").append(std::to_string(words.size() / 4));
  Line(NextLabel(name), text.append(words.size() == 4 ? " word)" : " words)"));
}

}  // namespace nfsxdr::internal
