// The checks of an operation's arguments that come before any On().
#include <algorithm>
#include <string>

#include "nfsxdr/session/server/internal/operations.h"

namespace nfsxdr::internal {

Nfsstat4 SessionOperations::AdmitArguments(const Setattr4Args& args) {
  if (!args.obj_attributes.attrmask.Has(Attr::kSize)) return Nfsstat4::kOk;
  const Nfsstat4 status = Check(request_.current_, FileNeed::kRegular);
  return status == Nfsstat4::kOk ? request_.CheckStateid(args.stateid, kOpen4ShareAccessWrite)
                                 : status;
}

Nfsstat4 SessionOperations::AdmitArguments(const Copy4Args& args) {
  return AdmitCopy(args.source_server.empty() ? &args.src_stateid : nullptr, args.dst_stateid);
}

Nfsstat4 SessionOperations::AdmitArguments(const Clone4Args& args) {
  return AdmitCopy(&args.src_stateid, args.dst_stateid);
}

Nfsstat4 SessionOperations::AdmitArguments(const Layoutreturn4Args& args) {
  const bool of_all = args.layoutreturn.returntype() == LayoutreturnType4::kAll;
  return Check(request_.current_, of_all ? FileNeed::kNone : FileNeed::kAny);
}

Nfsstat4 SessionOperations::AdmitCopy(const Stateid4* source, const Stateid4& target) {
  if (source != nullptr) {
    Nfsstat4 status = Check(request_.saved_, FileNeed::kRegular);
    if (status == Nfsstat4::kOk) {
      status = request_.CheckStateidAt(request_.saved_, *source, kOpen4ShareAccessRead);
    }
    if (status != Nfsstat4::kOk) return status;
  }
  return request_.CheckStateid(target, kOpen4ShareAccessWrite);
}

Nfsstat4 SessionOperations::AdmitArguments(const Create4Args& args) {
  const Nfsstat4 status = AdmitName(args.objname);
  const Bytes* link = args.objtype.if_linkdata();
  return status == Nfsstat4::kOk && link != nullptr ? AdmitText(*link) : status;
}

Nfsstat4 SessionOperations::AdmitArguments(const Rename4Args& args) {
  const Nfsstat4 status = AdmitName(args.oldname);
  return status == Nfsstat4::kOk ? AdmitName(args.newname) : status;
}

Nfsstat4 SessionOperations::AdmitArguments(const Open4Args& args) {
  const Bytes* name = args.claim.if_file();
  if (const auto* delegated = args.claim.if_delegate_cur_info()) name = &delegated->file;
  if (name == nullptr) name = args.claim.if_file_delegate_prev();
  return name != nullptr ? AdmitName(*name) : Nfsstat4::kOk;
}

Nfsstat4 SessionOperations::AdmitName(const Bytes& name) {
  std::string copy;
  return ParseFileName(name, copy);
}

// A NUL would cut it short in any call of the operating system.
Nfsstat4 SessionOperations::AdmitText(const Bytes& text) {
  for (const std::span<const std::byte> chunk : text.chunks()) {
    if (std::ranges::find(chunk, std::byte{0}) != chunk.end()) return Nfsstat4::kInval;
  }
  return text.empty() ? Nfsstat4::kInval : Nfsstat4::kOk;
}

void SessionOperations::BoundHoles(const ReadPlus4Args& args, uint32_t operation) {
  std::optional<HoleBounds> bounds = StateTable::BoundsOfHoles(
      subject(), request_.ResolveStateid(args.stateid), {args.offset, args.count});
  // Beyond the request may lie another data server's stripe (RFC 7862 §15.10.4.1).
  if (is_data_server() && args.count != 0) {
    bounds = HoleBounds{args.offset, FileRange{args.offset, args.count}.end() - 1};
  }
  if (!bounds) return;
  bounds->operation = operation;
  request_.hole_bounds_.push_back(*bounds);
}

Nfsstat4 SessionOperations::Refuse() const {
  if (request_.obstacle_ == Obstacle::kRetry) return Nfsstat4::kRetryUncachedRep;
  server().options_.report(
      "an On() for CREATE, LOOKUP, OPEN, PUTFH or their like succeeded without SetCurrent(): "
      "the next operation gets SERVERFAULT");
  return Nfsstat4::kServerfault;
}

}  // namespace nfsxdr::internal
