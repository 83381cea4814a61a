#include "nfsxdr/walk/walker.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/walk/selectors.h"
#include "nfsxdr/walk/shape.h"
#include "nfsxdr/xdr/error.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal {
namespace {

using schema::Field;
using schema::Kind;
using schema::Type;

bool IsWrapper(const Type& union_type, const Field& arm) {
  return arm.type->kind == Kind::kUnion || arm.name.ends_with("resok4") || arm.name == "resok" ||
         union_type.fields[0].type->name.ends_with("opnum4");
}

class Walker {
 public:
  Walker(ByteSpan bytes, size_t start, Visitor& visitor)
      : bytes_(bytes), offset_(start), end_(bytes.size()), visitor_(&visitor) {}

  WalkResult Run(const Type& type, std::string_view name, bool to_the_end) {
    if (Value(type, name) && to_the_end) Finish();
    result_.end = offset_;
    return std::move(result_);
  }

 private:
  bool Value(const Type& type, std::string_view name, bool wrapper = false) {
    switch (type.kind) {
      case Kind::kInt32:
      case Kind::kUint32:
      case Kind::kBool:
      case Kind::kEnum:
        return Word(type, name);
      case Kind::kInt64:
      case Kind::kUint64:
        if (!Take(8)) return false;
        visitor_->Number(name, type, LoadWord<uint64_t>(&bytes_[offset_ - 8]));
        return true;
      case Kind::kFloat:  // The protocol has no floating point, so its bits will do.
      case Kind::kDouble:
      case Kind::kQuadruple:
        return Opaque(name, false, type.min_size);
      case Kind::kFixedOpaque:
        return Opaque(name, false, type.bound);
      case Kind::kOpaque:
      case Kind::kString:
        return OpaqueLength(type) && Opaque(name, type.kind == Kind::kString, LastWord());
      case Kind::kBitmap:
        return Length(type) && Claim(uint64_t{LastWord()} * 4) && Bitmap(name, LastWord());
      case Kind::kOptional:
        if (!Flag()) return false;
        if (LastWord() != 0) return Value(*type.element, name);
        visitor_->Absent(name);
        return true;
      case Kind::kFixedArray:
        return Elements(type, name, type.bound);
      case Kind::kArray:
        return Length(type) && Elements(type, name, LastWord());
      case Kind::kChain:
        return Elements(type, name, std::nullopt);
      case Kind::kStruct:
      case Kind::kUnion:
        break;
    }
    const Selectors::Scope scope(selectors_);
    visitor_->BeginObject(name, wrapper);
    const bool ok = type.kind == Kind::kStruct ? Members(type) : Union(type);
    visitor_->EndObject();
    return ok;
  }

  bool Word(const Type& type, std::string_view name) {
    if (type.kind == Kind::kBool ? !Flag() : !Take(4)) return false;
    const auto value = static_cast<int32_t>(LastWord());
    if (type.kind == Kind::kEnum && !type.open && schema::EnumeratorName(type, value).empty()) {
      return Reject(ErrorCode::kBadEnum);
    }
    visitor_->Number(name, type, type.kind == Kind::kUint32 ? int64_t{LastWord()} : value);
    return true;
  }

  bool Opaque(std::string_view name, bool is_text, size_t length) {
    const size_t start = offset_;
    if (!Take(Padded(length))) return false;
    ByteSpan padding = bytes_.subspan(start + length, PaddingAfter(length));
    if (AsText(padding).find_first_not_of('\0') == std::string_view::npos) padding = {};
    visitor_->Opaque(name, is_text, bytes_.subspan(start, length), padding);
    return true;
  }

  bool Bitmap(std::string_view name, size_t words) {
    visitor_->Bitmap(name, bytes_.subspan(offset_, words * 4));
    offset_ += words * 4;
    return true;
  }

  // A count that is too large needs no check: each element uses up bytes, and is worth showing.
  bool Elements(const Type& type, std::string_view name, std::optional<uint32_t> count) {
    visitor_->BeginArray(name);
    bool ok = true;
    for (size_t index = 0; ok && (!count || index < *count); ++index) {
      const Path::Step step(path_, index);
      if (!count) {
        ok = Flag();
        if (!ok || LastWord() == 0) break;
      }
      ok = Value(*type.element, {});
    }
    visitor_->EndArray();
    return ok;
  }

  bool Members(const Type& type) {
    return std::all_of(type.fields.begin(), type.fields.end(),
                       [&](const Field& field) { return Member(field); });
  }

  bool Member(const Field& field) {
    const Path::Step step(path_, field.name);
    selectors_.Add(field.name, offset_);
    return field.body != nullptr ? Body(field) : Value(*field.type, field.name);
  }

  bool Union(const Type& type) {
    if (!Member(type.fields[0])) return false;
    const Field* arm = schema::FindArm(type, LastWord());
    if (arm == nullptr) {
      const Path::Step step(path_, type.fields[0].name);
      return Reject(ErrorCode::kNoArm);
    }
    if (arm->type == nullptr) return true;
    const Path::Step step(path_, NameInPath(*arm));
    return Value(*arm->type, arm->name, IsWrapper(type, *arm));
  }

  bool Body(const Field& field) {
    if (!OpaqueLength(*field.type)) return false;
    const size_t length = LastWord();
    const bool by_bitmap = field.body->by_bitmap;
    const BodyContents contents = selectors_.ContentsOf(*field.body, bytes_);
    if (!by_bitmap && (length == 0 || contents.cases.empty())) {
      return Opaque(field.name, false, length);
    }
    const size_t outer_end = std::exchange(end_, offset_ + length);
    const bool opened = length % 4 != 0 ? Warn("the body is not a whole number of words")
                        : by_bitmap     ? ValuesByBit(field.name, contents)
                                        : ValueIfValid(*contents.cases[0]->type, field.name, true);
    end_ = outer_end;
    return opened || Opaque(field.name, false, length);
  }

  bool ValuesByBit(std::string_view name, const BodyContents& contents) {
    visitor_->BeginObject(name, false);
    const bool all_valid =
        std::all_of(contents.cases.begin(), contents.cases.end(), [&](const auto* value) {
          const Path::Step step(path_, value->name);
          return ValueIfValid(*value->type, value->name, false);
        });
    if (!all_valid || contents.unknown_bit || offset_ != end_) {
      if (all_valid) {
        Warn(contents.unknown_bit
                 ? std::string("nothing is known of bit ") + std::to_string(*contents.unknown_bit)
                 : CauseOf(Error(ErrorCode::kTrailingBytes, offset_, end_ - offset_)));
      }
      Opaque(kUndecoded, false, end_ - offset_);
    }
    visitor_->EndObject();
    return true;
  }

  // A visitor cannot take anything back, so a silent walk goes first.
  bool ValueIfValid(const Type& type, std::string_view name, bool to_the_end) {
    const size_t start = offset_;
    const size_t warnings = result_.warnings.size();
    Visitor silent;
    Visitor* const visitor = std::exchange(visitor_, &silent);
    const bool valid = Value(type, name) && (!to_the_end || Finish());
    visitor_ = visitor;
    offset_ = start;
    result_.warnings.resize(warnings);
    if (valid) return Value(type, name);
    return Warn(*std::exchange(result_.error, std::nullopt));
  }

  bool Take(uint64_t size) {
    if (size > end_ - offset_) return Fail(ErrorCode::kTruncated, offset_, size - (end_ - offset_));
    offset_ += size;
    return true;
  }
  uint32_t LastWord() const { return WordAt(bytes_, offset_ - 4); }
  bool Flag() { return Take(4) && (LastWord() <= 1 || Reject(ErrorCode::kBadBool)); }
  bool Length(const Type& type) {
    return Take(4) && (LastWord() <= type.bound || Reject(ErrorCode::kTooLong));
  }
  bool OpaqueLength(const Type& type) { return Length(type) && Claim(Padded(LastWord())); }
  // As in the typed decoder, a length that runs past the end is itself the fault.
  bool Claim(uint64_t size) {
    const size_t left = end_ - offset_;
    return size <= left || Fail(ErrorCode::kTruncated, offset_ - 4, size - left);
  }
  bool Finish() {
    return offset_ == end_ || Fail(ErrorCode::kTrailingBytes, offset_, end_ - offset_);
  }

  bool Reject(ErrorCode code) { return Fail(code, offset_ - 4, LastWord()); }
  bool Fail(ErrorCode code, size_t offset, uint64_t value) {
    result_.error = {offset, path_.ToString(), CauseOf(Error(code, offset, value))};
    return false;
  }
  bool Warn(std::string cause) { return Warn({offset_, path_.ToString(), std::move(cause)}); }
  bool Warn(WalkFault problem) {
    if (result_.warnings.size() < WalkResult::kMaxWarnings) {
      result_.warnings.push_back(std::move(problem));
    }
    return false;
  }

  const ByteSpan bytes_;
  size_t offset_;
  size_t end_;  // Of the input, or of the body being read.
  Visitor* visitor_;
  Path path_;
  Selectors selectors_;
  WalkResult result_;
};

}  // namespace

std::string WalkFault::ToString() const {
  std::string text = std::string("offset ").append(std::to_string(offset));
  if (!path.empty()) text.append(", ").append(path);
  return text.append(": ").append(cause);
}

WalkResult WalkPrefix(const Type& type, std::string_view name, ByteSpan bytes, size_t start,
                      Visitor& visitor) {
  return Walker(bytes, start, visitor).Run(type, name, false);
}

WalkResult WalkAll(const Type& type, std::string_view name, ByteSpan bytes, size_t start,
                   Visitor& visitor) {
  return Walker(bytes, start, visitor).Run(type, name, true);
}

}  // namespace nfsxdr::internal
