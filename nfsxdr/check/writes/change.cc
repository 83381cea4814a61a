#include "nfsxdr/check/writes/change.h"

#include "nfsxdr/check/file_trail.h"
#include "nfsxdr/nfs4/attributes.h"

namespace nfsxdr::check {
namespace {

std::optional<uint64_t> SizeIn(const Fattr4& attributes) {
  Attributes values;
  if (!DecodeAttributes(attributes, values).ok() || values.if_size() == nullptr) {
    return std::nullopt;
  }
  return *values.if_size();
}

void EndAt(uint64_t size, Change& change) {
  change.kind = Change::Kind::kSize;
  change.range = {size, UINT64_MAX - size};
}

// Returns false if it changes no file. Of one that exists, an OPEN sets only a size of 0.
bool DescribeOpen(const Createhow4& how, const OpResult* done, Change& change) {
  const Fattr4* attributes = how.if_createattrs();
  const bool has_size = attributes != nullptr && attributes->attrmask.Has(Attr::kSize);
  const bool is_empty = !has_size || SizeIn(*attributes) == 0U;
  if (how.mode() == Createmode4::kGuarded) {
    if (done != nullptr && is_empty) EndAt(0, change);
    return done != nullptr;
  }
  if (has_size && is_empty && done != nullptr &&
      done->value.if_open()->if_resok4()->attrset.Has(Attr::kSize)) {
    EndAt(0, change);
  }
  return has_size;
}

void TakeResponse(uint64_t count, StableHow4 committed, const Verifier4& verifier, Change& change) {
  change.verifier = verifier;
  if (count > change.range.length) change.kind = Change::Kind::kUnknown;
  change.range.length = std::min(count, change.range.length);
  change.is_unstable = committed == StableHow4::kUnstable && count != 0;
}

}  // namespace

std::optional<Change> Change::Of(const NfsArgop4& operation, const OpResult* result) {
  if (EffectOf(operation.argop(), &operation) != Effect::kOnContent ||
      (result != nullptr && result->status == Nfsstat4::kNotsupp)) {
    return std::nullopt;
  }
  const OpResult* const done = result != nullptr && result->ok() ? result : nullptr;
  Change change = {operation.argop()};
  const auto describe = [&](Kind kind, FileRange range) {
    change.range = range;
    if (done != nullptr && range.end() != UINT64_MAX) change.kind = kind;
  };
  // A count of 0 means all the rest of the source.
  const auto describe_copy = [&](const auto& copy) {
    describe(Kind::kCopy, {copy.dst_offset, copy.count != 0 ? copy.count : UINT64_MAX});
    change.source_offset = copy.src_offset;
  };
  if (const auto* write = operation.if_write()) {
    describe(Kind::kData, {write->offset, write->data.size()});
    if (done == nullptr) return change;
    const Write4Resok& got = *done->value.if_write()->if_resok4();
    TakeResponse(got.count, got.committed, got.writeverf, change);
    change.data = InPlace(write->data).first(change.range.length);
  } else if (const auto* copy = operation.if_copy()) {
    describe_copy(*copy);
    if (done == nullptr) return change;
    const auto& [got, how] = *done->value.if_copy()->if_resok4();
    change.goes_on = got.callback_id.has_value();
    const bool is_partial = got.count != copy->count && !how.consecutive;
    if (change.goes_on || is_partial || !copy->source_server.empty()) {
      change.kind = Kind::kUnknown;
    } else {
      TakeResponse(got.count, got.committed, got.writeverf, change);
    }
  } else if (const auto* clone = operation.if_clone()) {
    describe_copy(*clone);
  } else if (const auto* allocate = operation.if_allocate()) {
    describe(Kind::kSpace, {allocate->offset, allocate->length});
  } else if (const auto* punch = operation.if_deallocate()) {
    describe(Kind::kZeros, {punch->offset, punch->length});
  } else if (const auto* set = operation.if_setattr(); set != nullptr && done != nullptr) {
    if (const std::optional<uint64_t> size = SizeIn(set->obj_attributes)) EndAt(*size, change);
  } else if (const auto* open = operation.if_open()) {
    if (!DescribeOpen(*open->openhow.if_how(), done, change)) return std::nullopt;
  } else if (operation.argop() == NfsOpnum4::kWriteSame) {
    change.goes_on =
        done == nullptr || done->value.if_write_same()->if_resok4()->callback_id.has_value();
  }
  return change;
}

}  // namespace nfsxdr::check
