#include "nfsxdr/print/internal/json_writer.h"

#include "nfsxdr/print/internal/escape.h"
#include "nfsxdr/print/internal/json_value.h"

namespace nfsxdr::internal {
namespace {

using schema::Kind;

// For text that needs no escapes.
std::string InQuotes(std::string_view text) { return std::string("\"").append(text).append("\""); }

}  // namespace

void JsonWriter::Start(std::string_view name) {
  if (depth_ == 0) return;
  out_.append(just_opened_ ? "\n" : ",\n").append(2 * depth_, ' ');
  if (!name.empty()) out_.append(InQuotes(name)).append(": ");
  just_opened_ = false;
}

void JsonWriter::Put(std::string_view name, std::string_view json) {
  Start(name);
  out_.append(json).append(depth_ == 0 ? "\n" : "");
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
  if (type.kind == Kind::kUint64) return Put(name, InQuotes(std::to_string(bits)));
  const std::string digits = std::to_string(static_cast<int64_t>(bits));
  if (type.kind == Kind::kInt64) return Put(name, InQuotes(digits));
  const std::string_view declared = schema::EnumeratorName(type, static_cast<int32_t>(bits));
  Put(name, declared.empty() ? digits : InQuotes(declared));
}

void JsonWriter::Opaque(std::string_view name, bool is_text, ByteSpan bytes, ByteSpan padding) {
  if (padding.empty() && !is_text) return Put(name, InQuotes(ToHex(bytes)));
  if (padding.empty() && IsUtf8(AsText(bytes))) return Put(name, QuoteJson(AsText(bytes)));
  std::string json = std::string("{\"hex\": ").append(InQuotes(ToHex(bytes)));
  if (!padding.empty()) json.append(", \"padding\": ").append(InQuotes(ToHex(padding)));
  Put(name, json + '}');
}

void JsonWriter::Bitmap(std::string_view name, ByteSpan words) {
  std::string json = "[";
  for (size_t offset = 0; offset < words.size(); offset += 4) {
    json.append(offset == 0 ? "" : ", ").append(std::to_string(WordAt(words, offset)));
  }
  Put(name, json + ']');
}

}  // namespace nfsxdr::internal
