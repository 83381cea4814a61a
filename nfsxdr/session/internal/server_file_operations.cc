// The operations that find files and describe them.
#include <optional>
#include <utility>
#include <vector>

#include "nfsxdr/session/internal/server_operations.h"

namespace nfsxdr::internal {

Nfsstat4 SessionOperations::On(const Putrootfh4Args& /*args*/) {
  ServedFile root = {.type = NfsFtype4::kDir};
  const Nfsstat4 status = request_.FindRoot(root);
  if (status == Nfsstat4::kOk) request_.SetCurrent(std::move(root));
  return status;
}

Nfsstat4 SessionOperations::On(const Savefh4Args& /*args*/) {
  request_.saved_ = request_.current_;
  return Nfsstat4::kOk;
}

Nfsstat4 SessionOperations::On(const Restorefh4Args& /*args*/) {
  request_.current_ = request_.saved_;
  return Nfsstat4::kOk;
}

Nfsstat4 SessionOperations::On(const Lookup4Args& args) {
  std::string name;
  ServedFile found;
  Nfsstat4 status = ParseFileName(args.objname, name);
  if (status == Nfsstat4::kOk) status = request_.Lookup(request_.current(), name, found);
  if (status == Nfsstat4::kOk) request_.SetCurrent(std::move(found));
  return status;
}

Nfsstat4 SessionOperations::On(const Lookupp4Args& /*args*/) {
  ServedFile parent = {.type = NfsFtype4::kDir};
  const Nfsstat4 status = request_.FindParent(request_.current(), parent);
  if (status == Nfsstat4::kOk) request_.SetCurrent(std::move(parent));
  return status;
}

// SECINFO uses up the current filehandle (RFC 5661 §2.6.3.1.1.8).
Secinfo4Res SessionOperations::ListFlavors(Nfsstat4 status) {
  static const Secinfo4 flavors[] = {Secinfo4(static_cast<uint32_t>(AuthFlavor::kSys)),
                                     Secinfo4(static_cast<uint32_t>(AuthFlavor::kNone))};
  if (status != Nfsstat4::kOk) return Secinfo4Res(status);
  request_.current_.Clear();
  return Secinfo4Res::Ok(Secinfo4Resok(flavors));
}

Secinfo4Res SessionOperations::On(const Secinfo4Args& args) {
  return ListFlavors(On(Lookup4Args{args.name}));
}

Secinfo4Res SessionOperations::On(const SecinfoNoName4Args& style) {
  if (style != SecinfoStyle4::kParent) return ListFlavors(Nfsstat4::kOk);
  const Nfsstat4 status = Check(request_.current_, FileNeed::kDirectory);
  return ListFlavors(status == Nfsstat4::kOk ? On(Lookupp4Args{}) : status);
}

// Everyone may do what the server has operations for.
Access4Res SessionOperations::On(const Access4Args& args) {
  const bool is_directory = request_.current().type == NfsFtype4::kDir;
  const uint32_t supported =
      args.access & (kAccess4Read | kAccess4Modify | kAccess4Extend |
                     (is_directory ? kAccess4Lookup | kAccess4Delete : kAccess4Execute));
  const uint32_t allowed = kAccess4Read | kAccess4Lookup | kAccess4Execute |
                           (request_.abilities_.write ? kAccess4Modify | kAccess4Extend : 0) |
                           (request_.abilities_.remove ? kAccess4Delete : 0);
  return Access4Res::Ok({supported, supported & allowed});
}

Nfsstat4 SessionOperations::DescribeCurrent(const Bitmap& wanted, Attributes& attributes) {
  const Nfsstat4 status = CheckAttributesToGet(wanted, request_.minor_version_);
  return status == Nfsstat4::kOk ? request_.GetAttributes(request_.current(), wanted, attributes)
                                 : status;
}

// RFC 5661 §18.15 and §18.31.
Nfsstat4 SessionOperations::Compare(const Fattr4& given, Nfsstat4 same, Nfsstat4 differs) {
  if (given.attrmask.Has(Attr::kRdattrError)) return Nfsstat4::kInval;
  Attributes ours;
  const Nfsstat4 status = DescribeCurrent(given.attrmask, ours);
  if (status != Nfsstat4::kOk) return status;
  if (!(given.attrmask - (ours.mask() & *ours.if_supported_attrs())).empty())
    return Nfsstat4::kAttrnotsupp;
  Attributes theirs;
  if (!DecodeAttributes(given, theirs).ok()) return Nfsstat4::kBadxdr;
  for (uint32_t bit = 0; bit < Bitmap::kBits; ++bit) {
    if (!given.attrmask.Has(bit)) ours.Clear(static_cast<Attr>(bit));
  }
  // Both go through one encoder, so that padding cannot differ. Longer values are not the same.
  const size_t room = given.attr_vals.size() + 64;
  std::vector<std::byte> scratch(2 * room);
  const std::optional<Fattr4> left = MakeFattr4(ours, std::span(scratch).first(room));
  const std::optional<Fattr4> right = MakeFattr4(theirs, std::span(scratch).last(room));
  return left && right && left->attr_vals == right->attr_vals ? same : differs;
}

}  // namespace nfsxdr::internal
