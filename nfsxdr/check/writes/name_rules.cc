#include "nfsxdr/check/writes/name_rules.h"

#include <optional>
#include <string>
#include <string_view>

#include "nfsxdr/nfs4/attributes.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::check {
namespace {

const Component4* NameMadeBy(const NfsArgop4& operation) {
  if (const auto* create = operation.if_create()) return &create->objname;
  if (const auto* link = operation.if_link()) return &link->newname;
  if (const auto* rename = operation.if_rename()) return &rename->newname;
  const auto* open = operation.if_open();
  return open != nullptr && open->openhow.if_how() != nullptr ? open->claim.if_file() : nullptr;
}

// Only of those that surely change their directory. A RENAME may be of a file onto itself.
const ChangeInfo4* DirectoryChangeIn(const NfsArgop4& operation, const NfsResop4& result) {
  if (const auto* create = result.if_create()) return &create->if_resok4()->cinfo;
  if (const auto* link = result.if_link()) return &link->if_resok4()->cinfo;
  if (const auto* remove = result.if_remove()) return &remove->if_resok4()->cinfo;
  const auto* open = operation.if_open();
  const Createhow4* how = open != nullptr ? open->openhow.if_how() : nullptr;
  if (how == nullptr || how->mode() != Createmode4::kGuarded) return nullptr;
  return &result.if_open()->if_resok4()->cinfo;
}

// The GETFH and GETATTR that follow a CREATE or an OPEN by name must be of the file.
void JudgeNewFile(const Compound& compound, size_t index, const std::vector<FileKey>& trail,
                  const Scorecard& card) {
  const NfsArgop4& operation = compound.operations[index];
  const auto* create = operation.if_create();
  const auto* open = operation.if_open();
  if (create == nullptr && (open == nullptr || open->claim.if_file() == nullptr)) return;
  const std::string name = NameOf(operation.argop());
  const char* const rfc = create != nullptr ? "§18.4.3" : "§18.16.3";
  const size_t answered = compound.answered();
  for (size_t i = index + 1; i < answered && compound.results[i].ok(); ++i) {
    const OpResult& result = compound.results[i];
    if (const auto* got = result.value.if_getattr()) {
      Attributes values;
      if (!DecodeAttributes(got->if_resok4()->obj_attributes, values).ok()) return;
      const NfsFtype4* const type = values.if_type();
      const NfsFtype4 made = create != nullptr ? create->objtype.type() : NfsFtype4::kReg;
      if (type == nullptr || *type == made || (open != nullptr && *type == NfsFtype4::kNamedattr)) {
        continue;
      }
      card.Require(false, Rule::kNewHandle, result.body_at(),
                   "after %s the current file is of type %d, and not %d (RFC 5661 %s)", name,
                   static_cast<int>(*type), static_cast<int>(made), rfc);
      return;
    }
    if (result.value.resop() == NfsOpnum4::kAccess) continue;
    if (result.value.resop() != NfsOpnum4::kGetfh) return;
    if (index == 0 || trail[index - 1].id.empty() || trail[index - 1].is_path) continue;
    if (!card.Require(trail[i].id != trail[index - 1].id, Rule::kNewHandle, result.body_at(),
                      "after %s the current filehandle is still the directory's (RFC 5661 %s)",
                      name, rfc)) {
      return;
    }
  }
}

}  // namespace

void NameRules::Judge(const Compound& compound, size_t index, const std::vector<FileKey>& trail,
                      const Scorecard& card) {
  const NfsArgop4& operation = compound.operations[index];
  const OpResult& result = compound.results[index];
  has_named_attributes_ |= operation.argop() == NfsOpnum4::kOpenattr && result.ok();
  if (const Component4* made = NameMadeBy(operation)) {
    const std::string_view name = internal::AsText(InPlace(*made));
    const bool is_no_entry =
        !has_named_attributes_ && (name == "." || name == ".." || name.find('/') != name.npos);
    if (name.empty() || is_no_entry) {
      card.Require(!result.ok(), Rule::kName, result.at, "%s succeeds with the name %s, which %s",
                   NameOf(operation.argop()), internal::QuoteStart(name),
                   name.empty() ? "must give NFS4ERR_INVAL (RFC 5661 §18.4.3)"
                                : "no POSIX client can use or remove");
    }
  }
  if (!result.ok()) return;
  // Some servers give two zeros when they did not look.
  const ChangeInfo4* const info = DirectoryChangeIn(operation, result.value);
  if (info != nullptr && (info->atomic || info->before != 0 || info->after != 0)) {
    card.Require(info->before != info->after, Rule::kChange, result.body_at(),
                 "%s: the directory's change attribute is %d both before and after",
                 NameOf(operation.argop()), info->before);
  }
  JudgeNewFile(compound, index, trail, card);
}

}  // namespace nfsxdr::check
