// Who may use a remote file. Its attributes are compared and copied as the bytes that they came in.
#include <string>
#include <utility>

#include "nfsxdr/transfer/output_file.h"
#include "nfsxdr/transfer/steps.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::transfer {
namespace {

struct Values {
  Bitmap mask;
  std::string bytes;

  bool operator==(const Values&) const = default;
};

absl::StatusOr<Values> GetValues(RemoteClient& client, const NfsFh4& file, const Bitmap& wanted) {
  const auto results = client.Call(Putfh4Args{file}, Getattr4Args{wanted});
  const Nfsstat4 status = results.error().status;
  if (status == Nfsstat4::kAttrnotsupp || status == Nfsstat4::kNotsupp) return Values();
  RETURN_IF_ERROR(Checked(results.error()));
  const Fattr4& got = std::get<Getattr4Resok>(*results).obj_attributes;
  return Values{got.attrmask, ToString(got.attr_vals)};
}

}  // namespace

absl::Status CopyAccess(const NfsFh4& old, RemoteFile& made, bool& same_owner) {
  // In this order, as a new owner may change the mode, and a new mode the ACL.
  const std::pair<Bitmap, const char*> steps[] = {
      {{Attr::kOwner, Attr::kOwnerGroup}, "owner and group"},
      {{Attr::kMode}, "permissions"},
      {{Attr::kAcl}, "ACL"}};
  RemoteClient& client = made.client();
  const NfsFh4& file = made.state().handle();
  for (const auto& [attributes, name] : steps) {
    ASSIGN_OR_RETURN(const Values wanted, GetValues(client, old, attributes));
    ASSIGN_OR_RETURN(Values values, GetValues(client, file, attributes));
    if (attributes.Has(Attr::kOwner)) same_owner = values == wanted;
    if (values == wanted) continue;
    // What counts is the outcome: some servers say OK and change nothing.
    const ClientError error =
        client.Call(Putfh4Args{file}, Setattr4Args{{}, {wanted.mask, Bytes(wanted.bytes)}}).error();
    if (error.kind != ClientError::Kind::kRefused) RETURN_IF_ERROR(Checked(error));
    ASSIGN_OR_RETURN(values, GetValues(client, file, attributes));
    if (values != wanted) return CannotReplace(std::string("a new file cannot have its ") + name);
  }
  return absl::OkStatus();
}

}  // namespace nfsxdr::transfer
