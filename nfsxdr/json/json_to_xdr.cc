#include "nfsxdr/json/json_to_xdr.h"

#include <algorithm>
#include <charconv>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "nfsxdr/json/json_value.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/selectors.h"
#include "nfsxdr/walk/shape.h"
#include "nfsxdr/walk/walker.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::internal {
namespace {

using schema::Field;
using schema::Kind;
using schema::Type;
using JsonKind = JsonValue::Kind;
using Names = std::vector<std::string_view>;

std::optional<JsonValue> Find(const JsonValue& object, std::string_view key) {
  for (const JsonValue& member : object.children) {
    if (member.key == key) return member;
  }
  return std::nullopt;
}

std::string Describe(const JsonValue& json) {
  if (json.kind == JsonKind::kArray) return "an array";
  if (json.kind == JsonKind::kObject) return "an object";
  return json.kind == JsonKind::kString ? QuoteStart(json.text)
                                        : std::string(json.text.substr(0, 60));
}

template <class Integer>
bool ParseWhole(std::string_view text, Integer& value, int base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc() && end == text.data() + text.size();
}

class JsonEncoder {
 public:
  absl::StatusOr<std::vector<std::byte>> Run(const Type& type, const JsonValue& json) {
    if (!Value(type, json)) return absl::InvalidArgumentError(error_);
    return std::move(out_);
  }

 private:
  bool Value(const Type& type, const JsonValue& json) {
    switch (type.kind) {
      case Kind::kInt32:
        return Integer<int32_t>(json);
      case Kind::kUint32:
        return Integer<uint32_t>(json);
      case Kind::kInt64:
        return Integer<int64_t>(json);
      case Kind::kUint64:
        return Integer<uint64_t>(json);
      case Kind::kBool:
        AppendWord(out_, json.text == "true" ? 1 : 0);
        return Expect(json, JsonKind::kBool, "true or false");
      case Kind::kEnum:
        return Enum(type, json);
      case Kind::kFloat:
      case Kind::kDouble:
      case Kind::kQuadruple: {
        Type bits;
        bits.kind = Kind::kFixedOpaque;
        bits.bound = type.min_size;
        return Opaque(bits, json);
      }
      case Kind::kFixedOpaque:
      case Kind::kOpaque:
      case Kind::kString:
        return Opaque(type, json);
      case Kind::kOptional:
        AppendWord(out_, json.kind != JsonKind::kNull ? 1 : 0);
        return json.kind == JsonKind::kNull || Value(*type.element, json);
      case Kind::kFixedArray:
      case Kind::kArray:
      case Kind::kBitmap:
      case Kind::kChain:
        return Expect(json, JsonKind::kArray, "an array") && Elements(type, json);
      case Kind::kStruct:
      case Kind::kUnion:
        break;
    }
    const Selectors::Scope scope(selectors_);
    return Expect(json, JsonKind::kObject, "an object") &&
           (type.kind == Kind::kStruct ? Struct(type, json) : Union(type, json));
  }

  template <class T>
  bool Integer(const JsonValue& json) {
    const std::string_view text = json.text;
    const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
    // A leading zero could mean octal, as it does in a mode.
    const bool is_ambiguous =
        is_hex ? text.find('-') != std::string_view::npos : text.size() > 1 && text[0] == '0';
    T value = 0;
    if (is_ambiguous || !ParseWhole(text.substr(is_hex ? 2 : 0), value, is_hex ? 16 : 10)) {
      return Fail("expected an integer from %d to %d, in decimal or after 0x, but found %s",
                  std::numeric_limits<T>::min(), std::numeric_limits<T>::max(), Describe(json));
    }
    out_.resize(out_.size() + sizeof value);
    StoreWord(&out_[out_.size() - sizeof value], static_cast<std::make_unsigned_t<T>>(value));
    return true;
  }

  bool Enum(const Type& type, const JsonValue& json) {
    int32_t number = 0;
    const bool is_number = ParseWhole(json.text, number, 10);
    const auto found =
        std::find_if(type.enumerators.begin(), type.enumerators.end(), [&](const auto& declared) {
          return is_number ? declared.value == number : declared.name == json.text;
        });
    if (found != type.enumerators.end()) {
      number = found->value;
    } else if (!is_number || !type.open) {
      return Fail("expected a value of %s, such as \"%s\", but found %s", type.name,
                  type.enumerators[0].name, Describe(json));
    }
    AppendWord(out_, static_cast<uint32_t>(number));
    return true;
  }

  bool Hex(const JsonValue& json, std::vector<std::byte>& bytes) {
    const std::string_view text = json.text;
    bool ok = json.kind == JsonKind::kString && text.size() % 2 == 0;
    for (size_t i = 0; ok && i < text.size(); i += 2) {
      uint8_t byte = 0;
      ok = ParseWhole(text.substr(i, 2), byte, 16);
      bytes.push_back(std::byte{byte});
    }
    return ok || Fail("expected a string of hex digits in pairs, but found %s", Describe(json));
  }

  bool Opaque(const Type& type, const JsonValue& json) {
    std::vector<std::byte> bytes;
    std::vector<std::byte> padding;
    if (json.kind == JsonKind::kObject) {
      const std::optional<JsonValue> hex = Find(json, "hex");
      const std::optional<JsonValue> given_padding = Find(json, "padding");
      if (!OnlyMembers(json, {"hex", "padding"})) return false;
      if (!hex) return Fail("expected a string, or an object with \"hex\"");
      if (!Hex(*hex, bytes) || (given_padding && !Hex(*given_padding, padding))) return false;
    } else if (type.kind == Kind::kString) {
      if (!Expect(json, JsonKind::kString, "a string")) return false;
      Append(bytes, AsBytes(json.text));
    } else if (!Hex(json, bytes)) {
      return false;
    }
    if (!padding.empty() && padding.size() != PaddingAfter(bytes.size())) {
      return Fail("%d bytes take %d of padding, not %d", bytes.size(), PaddingAfter(bytes.size()),
                  padding.size());
    }
    if (!Length(type, bytes.size(), "bytes")) return false;
    padding.resize(PaddingAfter(bytes.size()));
    Append(out_, bytes);
    Append(out_, padding);
    return true;
  }

  bool Length(const Type& type, size_t length, std::string_view unit) {
    if (type.kind == Kind::kFixedOpaque || type.kind == Kind::kFixedArray) {
      return length == type.bound || Fail("expected %d %s, but found %d", type.bound, unit, length);
    }
    AppendWord(out_, static_cast<uint32_t>(length));
    return WithinBound(type, length, unit);
  }

  bool WithinBound(const Type& type, size_t length, std::string_view unit) {
    return length <= type.bound || Fail("%d %s exceed the bound of %d", length, unit, type.bound);
  }

  bool Elements(const Type& type, const JsonValue& json) {
    const bool linked = type.kind == Kind::kChain;
    if (!linked && !Length(type, json.children.size(), "elements")) return false;
    size_t index = 0;
    for (const JsonValue& element : json.children) {
      const Path::Step step(path_, index++);
      if (linked) AppendWord(out_, 1);
      if (!Value(*type.element, element)) return false;
    }
    if (linked) AppendWord(out_, 0);
    return true;
  }

  bool Struct(const Type& type, const JsonValue& json) {
    Names names;
    for (const Field& field : type.fields) names.push_back(field.name);
    return OnlyMembers(json, names) &&
           std::all_of(type.fields.begin(), type.fields.end(),
                       [&](const Field& field) { return Member(field, json, field.name); });
  }

  bool Union(const Type& type, const JsonValue& json) {
    const Field& discriminant = type.fields[0];
    if (!Member(discriminant, json, discriminant.name)) return false;
    const uint32_t value = WordAt(out_, out_.size() - 4);
    const Field* arm = schema::FindArm(type, value);
    if (arm == nullptr) return Fail("%s has no arm for %d", type.name, value);
    if (arm->type == nullptr) return OnlyMembers(json, {discriminant.name});
    return OnlyMembers(json, {discriminant.name, arm->name}) &&
           Member(*arm, json, NameInPath(*arm));
  }

  bool Member(const Field& field, const JsonValue& object, std::string_view name_in_path) {
    const std::optional<JsonValue> json = Find(object, field.name);
    if (!json) return Fail("\"%s\" is missing", field.name);
    const Path::Step step(path_, name_in_path);
    selectors_.Add(field.name, out_.size());
    const bool opened =
        field.body != nullptr && json->kind == JsonKind::kObject && !Find(*json, "hex");
    return opened ? Body(field, *json) : Value(*field.type, *json);
  }

  bool Body(const Field& field, const JsonValue& json) {
    const BodyContents contents = selectors_.ContentsOf(*field.body, out_);
    if (!field.body->by_bitmap && contents.cases.empty()) {
      return Fail("this %s has no known body; give it as a hex string", field.body->selector);
    }
    AppendWord(out_, 0);
    const size_t start = out_.size();
    const bool ok = field.body->by_bitmap ? ValuesByBit(*field.body, contents, json)
                                          : Value(*contents.cases[0]->type, json);
    const size_t length = out_.size() - start;
    SetWordAt(out_, start - 4, static_cast<uint32_t>(length));
    out_.resize(Padded(out_.size()));
    return ok && WithinBound(*field.type, length, "bytes");
  }

  // The undecoded bytes stand for every value from the first that is not given.
  bool ValuesByBit(const schema::Body& body, const BodyContents& contents, const JsonValue& json) {
    const std::optional<JsonValue> rest = Find(json, kUndecoded);
    Names names;
    for (const schema::BodyCase* value : contents.cases) {
      if (rest && !Find(json, value->name)) break;
      if (!Member({value->name, value->type}, json, value->name)) return false;
      names.push_back(value->name);
    }
    if (!rest && contents.unknown_bit) {
      return Fail("bit %d of %s is not known; give the bytes from there on as \"%s\"",
                  *contents.unknown_bit, body.selector, kUndecoded);
    }
    if (rest) names.push_back(kUndecoded);
    return OnlyMembers(json, names, absl::StrFormat(" by %s", body.selector)) &&
           (!rest || Hex(*rest, out_));
  }

  bool OnlyMembers(const JsonValue& object, const Names& names, std::string_view by = {}) {
    for (const JsonValue& member : object.children) {
      if (std::find(names.begin(), names.end(), member.key) == names.end()) {
        std::string expected;
        for (std::string_view name : names) expected.append(", ").append(name);
        return Fail("%s does not belong here; expected%s: %s", QuoteStart(member.key), by,
                    names.empty() ? "nothing" : expected.substr(2));
      }
      if (Find(object, member.key)->key.data() != member.key.data())
        return Fail("\"%s\" is given twice", member.key);
    }
    return true;
  }

  bool Expect(const JsonValue& json, JsonKind kind, std::string_view wanted) {
    return json.kind == kind || Fail("expected %s, but found %s", wanted, Describe(json));
  }

  template <class... Args>
  bool Fail(const absl::FormatSpec<Args...>& format, const Args&... args) {
    error_ = path_.ToString();
    error_.append(error_.empty() ? "" : ": ").append(absl::StrFormat(format, args...));
    return false;
  }

  Path path_;
  Selectors selectors_;
  std::vector<std::byte> out_;
  std::string error_;
};

}  // namespace

absl::StatusOr<std::vector<std::byte>> XdrFromJson(const Type& type, std::string_view json) {
  const absl::StatusOr<JsonDocument> tree = ParseJson(json);
  if (!tree.ok()) return tree.status();
  return JsonEncoder().Run(type, tree->root());
}

}  // namespace nfsxdr::internal
