#include "nfsxdr/print/internal/json_value.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace nfsxdr::internal {
namespace {

using Json = nlohmann::json;
using Kind = JsonValue::Kind;

// The library's own tree would drop a repeated key and has no limit on depth.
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
  bool string(std::string& value) override { return Add(Kind::kString, std::move(value)); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool key(std::string& name) override {
    key_ = std::move(name);
    return true;
  }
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

  JsonValue& root() { return open_[0].children[0]; }
  const std::string& error() const { return error_; }

 private:
  bool Add(Kind kind, std::string text) {
    open_.back().children.push_back({kind, std::exchange(key_, {}), std::move(text)});
    return true;
  }

  bool Open(Kind kind) {
    if (open_.size() > kMaxJsonDepth) {
      error_ = std::string("nesting is deeper than ") + std::to_string(kMaxJsonDepth) + " levels";
      return false;
    }
    open_.push_back({kind, std::exchange(key_, {})});
    return true;
  }

  bool Close() {
    open_[open_.size() - 2].children.push_back(std::move(open_.back()));
    open_.pop_back();
    return true;
  }

  std::vector<JsonValue> open_ = {{}};
  std::string key_;
  std::string error_;
};

}  // namespace

absl::StatusOr<JsonValue> ParseJson(std::string_view text) {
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
  return std::move(builder.root());
}

std::string QuoteJson(std::string_view text) {
  return Json(text).dump(-1, ' ', /*ensure_ascii=*/true);
}

}  // namespace nfsxdr::internal
