// The operations that find files and describe them.
#include <optional>
#include <utility>
#include <vector>

#include "nfsxdr/session/server/internal/operations.h"
#include "nfsxdr/xdr/text.h"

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
  const SessionRequest::Abilities& can = request_.abilities_;
  const auto bits_if = [](bool condition, uint32_t bits) { return condition ? bits : 0; };
  uint32_t known =
      kAccess4Read | kAccess4Modify | kAccess4Extend |
      bits_if(request_.minor_version_ >= 2, kAccess4Xaread | kAccess4Xawrite | kAccess4Xalist);
  uint32_t allowed =
      kAccess4Read | kAccess4Lookup | kAccess4Execute | bits_if(can.get_xattr, kAccess4Xaread) |
      bits_if(can.change_xattr, kAccess4Xawrite) | bits_if(can.list_xattrs, kAccess4Xalist) |
      bits_if(can.write, kAccess4Modify | kAccess4Extend);
  if (request_.current().type == NfsFtype4::kDir) {
    known |= kAccess4Lookup | kAccess4Delete;
    allowed |= bits_if(can.add_names, kAccess4Modify | kAccess4Extend) |
               bits_if(can.remove_names, kAccess4Modify | kAccess4Delete);
  } else {
    known |= kAccess4Execute;
  }
  return Access4Res::Ok({args.access & known, args.access & known & allowed});
}

// RFC 5661 §18.26.3.
std::optional<Rename4Resok> SessionOperations::RenameOntoItself(const Rename4Args& args) {
  const ServedFile& from = request_.saved();
  const ServedFile& to = request_.current();
  ServedFile target;
  ServedFile source;
  if (request_.Lookup(to, ToString(args.newname), target) != Nfsstat4::kOk ||
      request_.Lookup(from, ToString(args.oldname), source) != Nfsstat4::kOk ||
      source.handle != target.handle) {
    return std::nullopt;
  }
  Attributes got;
  const auto describe = [&](const ServedFile& file, const Bitmap& wanted) {
    return request_.GetAttributes(file, wanted, got) == Nfsstat4::kOk;
  };
  // Two spellings of one entry are no two links: the rename then changes the spelling.
  if (from.handle != to.handle || args.oldname != args.newname) {
    if (source.type == NfsFtype4::kDir ||
        !describe(source, {Attr::kNumlinks, Attr::kCaseInsensitive}))
      return std::nullopt;
    const bool folds_case = got.if_case_insensitive() != nullptr && *got.if_case_insensitive();
    const bool has_links = got.if_numlinks() != nullptr && *got.if_numlinks() > 1;
    if (!has_links || (folds_case && from.handle == to.handle)) return std::nullopt;
  }
  Rename4Resok result;
  if (!describe(from, {Attr::kChange})) return std::nullopt;
  result.source_cinfo = {true, *got.if_change(), *got.if_change()};
  if (!describe(to, {Attr::kChange})) return std::nullopt;
  result.target_cinfo = {true, *got.if_change(), *got.if_change()};
  return result;
}

// RFC 5661 §18.15 and §18.31.
Nfsstat4 SessionOperations::Compare(const Fattr4& given, Nfsstat4 same, Nfsstat4 differs) {
  if (given.attrmask.Has(Attr::kRdattrError)) return Nfsstat4::kInval;
  Attributes ours;
  const Nfsstat4 status = request_.GetAttributes(request_.current(), given.attrmask, ours);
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
