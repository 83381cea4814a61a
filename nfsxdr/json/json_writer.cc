#include "nfsxdr/json/json_writer.h"

#include <utility>

#include "nfsxdr/json/json_value.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/line.h"

namespace nfsxdr::internal {
namespace {

using schema::Kind;

constexpr std::string_view kQuote = "\"";

}  // namespace

void JsonWriter::Start(std::string_view name) {
  if (depth_ == 0) return;
  if (drain_ != nullptr && out_.size() >= kDrainSize) drain_(out_);
  if (!std::exchange(just_opened_, false)) out_ += ',';
  out_ += '\n';
  if (name.empty()) return AppendIndented(out_, 2 * depth_, {});
  AppendIndented(out_, 2 * depth_, {kQuote, name, "\": "});
}

void JsonWriter::Put(std::string_view name, std::string_view json, std::string_view quote) {
  Start(name);
  AppendIndented(out_, 0, {quote, json, quote});
  if (depth_ == 0) out_ += '\n';
}

void JsonWriter::Open(std::string_view name, std::string_view bracket) {
  Start(name);
  out_ += bracket;
  ++depth_;
  just_opened_ = true;
}

void JsonWriter::Close(std::string_view bracket) {
  --depth_;
  if (!just_opened_) out_.append("\n").append(2 * depth_, ' ');
  out_.append(bracket).append(depth_ == 0 ? "\n" : "");
  just_opened_ = false;
}

void JsonWriter::Number(std::string_view name, const schema::Type& type, uint64_t bits) {
  if (type.kind == Kind::kBool) return Put(name, bits != 0 ? "true" : "false");
  // Many readers hold a number as a double, which has 53 bits.
  if (type.kind == Kind::kUint64) return Put(name, Digits(bits).text(), kQuote);
  const Digits digits(static_cast<int64_t>(bits));
  if (type.kind == Kind::kInt64) return Put(name, digits.text(), kQuote);
  const std::string_view declared = schema::EnumeratorName(type, static_cast<int32_t>(bits));
  if (declared.empty()) return Put(name, digits.text());
  Put(name, declared, kQuote);
}

void JsonWriter::Opaque(std::string_view name, bool is_text, ByteSpan bytes, ByteSpan padding) {
  if (is_text && padding.empty()) {
    if (IsPlain(AsText(bytes))) return Put(name, AsText(bytes), kQuote);
    if (IsUtf8(AsText(bytes))) return Put(name, QuoteJson(AsText(bytes)));
  }
  const bool is_object = is_text || !padding.empty();
  Start(name);
  AppendHex(out_.append(is_object ? R"({"hex": ")" : kQuote), bytes);
  if (!padding.empty()) AppendHex(out_.append(R"(", "padding": ")"), padding);
  out_.append(is_object ? "\"}" : kQuote);
  if (depth_ == 0) out_ += '\n';
}

void JsonWriter::Bitmap(std::string_view name, ByteSpan words) {
  std::string json = "[";
  for (size_t offset = 0; offset < words.size(); offset += 4) {
    json.append(offset == 0 ? "" : ", ").append(std::to_string(WordAt(words, offset)));
  }
  Put(name, json + ']');
}

}  // namespace nfsxdr::internal
