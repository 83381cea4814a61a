#include "nfsxdr/check/file_trail.h"

#include <cstddef>

#include "nfsxdr/proto/nfs4_attrs.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::check {
namespace {

constexpr size_t kMaxKeySize = 512;

std::string IdOf(const std::string& server, const NfsFh4& handle) {
  return internal::ToHex(handle.span()) + " " + server;
}

FileKey Within(const FileKey& directory, const Bytes& name) {
  if (name.size() > kMaxKeySize) return {};
  FileKey key = {.is_path = true, .name = ToString(name)};
  if (!directory.id.empty() && directory.id.size() + name.size() < kMaxKeySize) {
    key.id = directory.id + "/" + key.name;
  }
  return key;
}

// The file that `operation` makes current, or nothing if it keeps the current one.
std::optional<FileKey> NextFile(const std::string& server, const FileKey& current,
                                const NfsArgop4& operation) {
  switch (operation.argop()) {
    case NfsOpnum4::kPutfh:
      return FileKey{IdOf(server, operation.if_putfh()->object)};
    case NfsOpnum4::kPutrootfh:
      return FileKey{"root " + server, true};
    case NfsOpnum4::kPutpubfh:
      return FileKey{"public " + server, true};
    case NfsOpnum4::kLookup:
      return Within(current, operation.if_lookup()->objname);
    case NfsOpnum4::kOpen: {
      const OpenClaim4& claim = operation.if_open()->claim;
      if (const Component4* name = claim.if_file()) return Within(current, *name);
      if (const Component4* name = claim.if_file_delegate_prev()) return Within(current, *name);
      if (const auto* held = claim.if_delegate_cur_info()) return Within(current, held->file);
      return std::nullopt;
    }
    case NfsOpnum4::kCreate:
    case NfsOpnum4::kLookupp:
    case NfsOpnum4::kOpenattr:
      return FileKey{};
    default:
      return std::nullopt;
  }
}

}  // namespace

std::vector<FileKey> FollowFiles(const std::string& server, const Compound& compound) {
  // A GETFH names the file for the operations before it too, so they refer to it by its index.
  std::vector<FileKey> files(1);
  std::vector<size_t> indices;
  size_t current = 0;
  size_t saved = 0;
  const size_t answered = compound.answered();
  for (const NfsArgop4& operation : compound.operations) {
    if (std::optional<FileKey> next = NextFile(server, files[current], operation)) {
      current = files.size();
      files.push_back(*std::move(next));
    }
    if (operation.argop() == NfsOpnum4::kSavefh) saved = current;
    if (operation.argop() == NfsOpnum4::kRestorefh) current = saved;
    const Getfh4Res* got =
        indices.size() < answered ? compound.results[indices.size()].value.if_getfh() : nullptr;
    if (got != nullptr && got->if_resok4() != nullptr) {
      files[current].id = IdOf(server, got->if_resok4()->object);
      files[current].is_path = false;
    }
    indices.push_back(current);
  }
  indices.push_back(current);
  std::vector<FileKey> trail;
  trail.reserve(indices.size());
  for (const size_t index : indices) trail.push_back(files[index]);
  return trail;
}

Effect EffectOf(NfsOpnum4 opcode, const NfsArgop4* operation) {
  const auto unless = [&](bool is_harmless) {
    return is_harmless ? Effect::kNone : Effect::kOnContent;
  };
  switch (opcode) {
    case NfsOpnum4::kWrite:
    case NfsOpnum4::kWriteSame:
    case NfsOpnum4::kAllocate:
    case NfsOpnum4::kDeallocate:
    case NfsOpnum4::kCopy:
    case NfsOpnum4::kClone:
    case NfsOpnum4::kLayoutcommit:
      return Effect::kOnContent;
    case NfsOpnum4::kSetattr:
      return unless(operation != nullptr &&
                    !operation->if_setattr()->obj_attributes.attrmask.Has(Attr::kSize));
    case NfsOpnum4::kOpen:
      return unless(operation != nullptr && operation->if_open()->openhow.if_how() == nullptr);
    case NfsOpnum4::kLayoutget:
      return unless(operation != nullptr &&
                    operation->if_layoutget()->iomode == Layoutiomode4::kRead);
    case NfsOpnum4::kCreate:
    case NfsOpnum4::kLink:
    case NfsOpnum4::kRemove:
    case NfsOpnum4::kRename:
      return Effect::kOnNames;
    default:
      return unless(IsDeclared(opcode));
  }
}

}  // namespace nfsxdr::check
