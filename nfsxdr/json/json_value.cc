#include "nfsxdr/json/json_value.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

namespace nfsxdr::internal {
namespace {

using Json = nlohmann::json;
using Kind = JsonValue::Kind;

constexpr size_t kNodeHeader = 1 + sizeof(uint32_t);

// The library's own tree would drop a repeated key, has no limit on depth, and is far larger.
class TreeBuilder final : public Json::json_sax_t {
 public:
  bool null() override { return Add(Kind::kNull, "null"); }
  bool boolean(bool value) override { return Add(Kind::kBool, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return Add(Kind::kNumber, std::to_string(value)); }
  bool number_unsigned(uint64_t value) override {
    return Add(Kind::kNumber, std::to_string(value));
  }
  bool number_float(double /*value*/, const std::string& literal) override {
    return Add(Kind::kNumber, literal);
  }
  bool string(std::string& value) override { return Add(Kind::kString, value); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool key(std::string& name) override { return Add(Kind::kString, name); }
  bool start_object(size_t /*size*/) override { return Open(Kind::kObject); }
  bool end_object() override { return Close(); }
  bool start_array(size_t /*size*/) override { return Open(Kind::kArray); }
  bool end_array() override { return Close(); }

  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& exception) override {
    // Drops the library's error number, and its echo of input that may be long or unprintable.
    std::string_view message = exception.what();
    message.remove_prefix(message.find("] ") + 2);
    error_ = message.substr(0, std::min<size_t>(message.find("; last read"), 300));
    return false;
  }

  std::string& nodes() { return nodes_; }
  const std::string& error() const { return error_; }

 private:
  void StartNode(Kind kind) {
    nodes_.append(1, static_cast<char>(kind)).append(sizeof(uint32_t), '\0');
    open_.push_back(nodes_.size());
  }

  bool Add(Kind kind, std::string_view text) {
    StartNode(kind);
    nodes_.append(text);
    return Close();
  }

  bool Open(Kind kind) {
    if (open_.size() == kMaxJsonDepth) {
      error_ = std::string("nesting is deeper than ") + std::to_string(kMaxJsonDepth) + " levels";
      return false;
    }
    StartNode(kind);
    return true;
  }

  bool Close() {
    const auto length = static_cast<uint32_t>(nodes_.size() - open_.back());
    std::memcpy(&nodes_[open_.back() - sizeof length], &length, sizeof length);
    open_.pop_back();
    return true;
  }

  std::string nodes_;
  std::vector<size_t> open_;  // Where the contents of each unfinished node start.
  std::string error_;
};

JsonValue TakeNode(std::string_view& nodes) {
  const auto kind = static_cast<Kind>(nodes[0]);
  uint32_t length = 0;
  std::memcpy(&length, &nodes[1], sizeof length);
  const std::string_view contents = nodes.substr(kNodeHeader, length);
  nodes.remove_prefix(kNodeHeader + length);
  if (kind != Kind::kArray && kind != Kind::kObject) return {.kind = kind, .text = contents};
  return {.kind = kind, .children = {contents, kind == Kind::kObject}};
}

}  // namespace

JsonValue JsonChildren::TakeFirst() {
  const std::string_view key = has_keys_ ? TakeNode(nodes_).text : "";
  JsonValue value = TakeNode(nodes_);
  value.key = key;
  return value;
}

JsonValue JsonChildren::operator*() const { return begin().TakeFirst(); }

JsonChildren& JsonChildren::operator++() {
  TakeFirst();
  return *this;
}

size_t JsonChildren::size() const {
  size_t count = 0;
  for (JsonChildren rest = *this; rest != end(); ++rest) ++count;
  return count;
}

absl::StatusOr<JsonDocument> ParseJson(std::string_view text) {
  if (text.size() >> 30 != 0) return absl::OutOfRangeError("JSON must be less than 1 GiB");
  // The library would take a NUL for the end of the text, and ignore the rest.
  if (const size_t nul = text.find('\0'); nul != std::string_view::npos) {
    return absl::InvalidArgumentError(std::string("bad JSON: a NUL at offset ") +
                                      std::to_string(nul));
  }
  TreeBuilder builder;
  if (!Json::sax_parse(text.begin(), text.end(), &builder, Json::input_format_t::json,
                       /*strict=*/true, /*ignore_comments=*/true)) {
    return absl::InvalidArgumentError("bad JSON: " + builder.error());
  }
  return JsonDocument{std::move(builder.nodes())};
}

std::string QuoteJson(std::string_view text) {
  return Json(text).dump(-1, ' ', /*ensure_ascii=*/true);
}

}  // namespace nfsxdr::internal
