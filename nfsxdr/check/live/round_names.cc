// The steps of a Round that make, move and remove names.

#include <algorithm>
#include <iterator>
#include <utility>

#include "nfsxdr/check/live/round.h"

namespace nfsxdr::check {
namespace {

constexpr uint32_t kFileMode = 0600;
constexpr uint32_t kFolderMode = 0700;
constexpr std::initializer_list<Nfsstat4> kNameRefusals = {
    Nfsstat4::kInval, Nfsstat4::kBadchar, Nfsstat4::kBadname, Nfsstat4::kNametoolong};

const NfsFh4& HandleIn(const OpResult& getfh) {
  return getfh.value.if_getfh()->if_resok4()->object;
}

NfsArgop4 OpenByName(const RemoteClient& client, const std::string& name,
                     std::optional<Createmode4> how, const Fattr4& attributes) {
  Open4Args args = {.share_access = kOpen4ShareAccessBoth | kOpen4ShareAccessWantNoDeleg,
                    .owner = {client.session().clientid(), Bytes("check")},
                    .claim = OpenClaim4::Null(name)};
  if (how) {
    args.openhow =
        Openflag4::Create(how == Createmode4::kGuarded ? Createhow4::Guarded(attributes)
                                                       : Createhow4::Unchecked(attributes));
  }
  return NfsArgop4::Open(args);
}

NfsArgop4 CreateFolder(const std::string& name, const Fattr4& attributes) {
  return NfsArgop4::Create({Createtype4(NfsFtype4::kDir), name, attributes});
}

}  // namespace

// `reply` is to PUTFH, a creation, GETFH and GETATTR. Nothing is written to a file that may be
// another's.
Round::NodePtr Round::AdoptNew(const Reply& reply, Node& parent, const std::string& name,
                               bool is_folder) {
  auto node = std::make_shared<Node>();
  node->is_folder = is_folder;
  node->handle = HandleIn(reply.result(2));
  const Attributes values = reply.attributes(3);
  if (values.if_fileid() != nullptr) node->fileid = *values.if_fileid();
  if (values.if_change() != nullptr) node->change = *values.if_change();
  node->bytes.PutZeros({0, UINT64_MAX});
  const bool is_taken =
      node->handle == parent.handle || (is_folder && setting_.scratch.Knows(node->handle)) ||
      std::ranges::any_of(nodes_, [&](const NodePtr& other) {
        return other->links != 0 &&
               (other->handle == node->handle || (node->fileid && other->fileid == node->fileid));
      });
  const NfsFtype4 type = is_folder ? NfsFtype4::kDir : NfsFtype4::kReg;
  const bool is_as_made = values.if_type() != nullptr && *values.if_type() == type &&
                          (is_folder || (values.if_size() != nullptr && *values.if_size() == 0));
  const std::string made = Path{"", name}.Text();
  if (!Require(!is_taken && is_as_made, Rule::kNewHandle, reply, reply.result(2),
               "the new %s %s %s (RFC 5661 %s)", is_folder ? "folder" : "file", made,
               is_taken ? "has the filehandle or the fileid of another"
                        : "is of another type, or is not empty",
               is_folder ? "§18.4.3" : "§18.16.3")) {
    return nullptr;
  }
  nodes_.push_back(node);
  parent.entries[name] = node;
  return node;
}

Round::NodePtr Round::MakeFolder(Node& parent, const std::string& name) {
  const NewAttributes attributes(kFolderMode, std::nullopt);
  setting_.scratch.Expect(parent.handle, name);
  const std::optional<Reply> reply =
      Ask({NfsArgop4::Putfh({parent.handle}), CreateFolder(name, attributes.get()),
           NfsArgop4(NfsOpnum4::kGetfh), GetModelledAttributes()});
  if (reply && !reply->ok() && reply->last_opcode() == NfsOpnum4::kCreate) {
    setting_.scratch.Disown(parent.handle, name);
  }
  NodePtr folder = Succeeded(reply) ? AdoptNew(*reply, parent, name, true) : nullptr;
  if (folder == nullptr) return nullptr;
  LookUp(parent, name);
  JudgeListing(*folder);
  if (!is_running()) return nullptr;
  setting_.scratch.Adopt(folder->handle);
  NamesChanged(parent, *reply);
  return folder;
}

Round::NodePtr Round::FolderAt(const std::string& name) {
  if (name.empty()) return top_;
  if (top_->entries.contains(name)) return top_->entries[name];
  Log("make the folder %s", Path{name, ""}.Text());
  return MakeFolder(*top_, name);
}

Round::NodePtr Round::OpenFileAt(const Path& path) {
  const NodePtr folder = FolderAt(path.folder);
  if (folder == nullptr) return nullptr;
  const auto entry = folder->entries.find(path.name);
  if (entry == folder->entries.end()) return Open(path, Createmode4::kGuarded, false);
  return entry->second->opens[client_] ? entry->second : Open(path, std::nullopt, false);
}

Round::NodePtr Round::Open(const Path& path, std::optional<Createmode4> how, bool truncates) {
  const NodePtr folder = FolderAt(path.folder);
  if (folder == nullptr) return nullptr;
  NodePtr file = folder->entries.contains(path.name) ? folder->entries[path.name] : nullptr;
  if (how) {
    Log("create %s%s", path.Text(),
        how == Createmode4::kGuarded ? ""
        : truncates                  ? ", or open it with a size of 0"
                                     : ", or open it");
  }
  const NewAttributes attributes(kFileMode, truncates ? std::optional<uint64_t>(0) : std::nullopt);
  setting_.scratch.Expect(folder->handle, path.name);
  const std::optional<Reply> reply =
      Ask({NfsArgop4::Putfh({folder->handle}),
           OpenByName(setting_.clients.client(client_), path.name, how, attributes.get()),
           NfsArgop4(NfsOpnum4::kGetfh), GetModelledAttributes()});
  if (file != nullptr && how == Createmode4::kGuarded) {
    ExpectRefusal(reply, {Nfsstat4::kExist}, "a guarded OPEN names a file that exists");
    return nullptr;
  }
  const bool is_new = file == nullptr;
  const bool is_refused_name = reply && is_new && path.name != "a" &&
                               std::ranges::count(kNameRefusals, reply->status()) != 0;
  if (!(is_refused_name ? Succeeded(reply, kNameRefusals, "awkward names")
        : truncates     ? Succeeded(reply, {Nfsstat4::kNotsupp, Nfsstat4::kAttrnotsupp},
                                    "OPENs that set a size")
                        : Succeeded(reply))) {
    return nullptr;
  }
  if (is_new) file = AdoptNew(*reply, *folder, path.name, false);
  if (file == nullptr || !IsSameFile(*reply, 2, *file, path.name)) return nullptr;
  const Open4Resok& opened = *reply->result(1).value.if_open()->if_resok4();
  file->opens[client_] = opened.stateid;
  const auto* const for_reading = opened.delegation.if_read();
  const auto* const for_writing = opened.delegation.if_write();
  if (for_reading != nullptr || for_writing != nullptr) {
    const Stateid4& unwanted = for_reading != nullptr ? for_reading->stateid : for_writing->stateid;
    Ask({NfsArgop4::Putfh({file->handle}), NfsArgop4::Delegreturn({unwanted})});
  }
  if (truncates) Apply({.kind = Change::Kind::kSize, .range = {0, UINT64_MAX}}, *file);
  JudgeSize(*reply, 3, *file, "after OPEN ");
  if (is_new) NamesChanged(*folder, *reply);
  return is_running() ? file : nullptr;
}

// A file may have several handles, so its fileid decides where there is one.
bool Round::IsSameFile(const Reply& reply, size_t getfh, Node& node, const std::string& name) {
  const NfsFh4& handle = HandleIn(reply.result(getfh));
  const Attributes values = reply.attributes(getfh + 1);
  const bool is_same = node.fileid && values.if_fileid() != nullptr
                           ? node.fileid == *values.if_fileid()
                           : node.handle == handle || !setting_.scratch.Knows(handle);
  if (!Require(is_same, Rule::kEntries, reply, reply.result(getfh),
               "the name %s leads to another file than was put there (RFC 5661 §18.13.3)",
               Path{"", name}.Text())) {
    return false;
  }
  // Only its fileid proves that a folder with another handle is still ours.
  if (node.is_folder && (!node.fileid || values.if_fileid() == nullptr)) return true;
  if (node.is_folder) {
    setting_.scratch.Moved(node.handle, handle);
    if (values.if_change() != nullptr) node.change = *values.if_change();
  }
  node.handle = handle;
  const uint32_t* const links = values.if_numlinks();
  return node.is_folder || links == nullptr ||
         Require(*links == node.links, Rule::kEntries, reply, reply.result(getfh + 1),
                 "numlinks is %d, but %s has %d (RFC 5661 §5.8.2.25)", *links,
                 Path{"", name}.Text(), node.links);
}

void Round::LookUp(Node& folder, const std::string& name) {
  const std::optional<Reply> reply =
      Ask({NfsArgop4::Putfh({folder.handle}), NfsArgop4::Lookup({name}),
           NfsArgop4(NfsOpnum4::kGetfh), GetModelledAttributes()});
  if (!folder.entries.contains(name)) {
    return ExpectRefusal(reply, {Nfsstat4::kNoent}, "LOOKUP asks for a name that has gone");
  }
  Node& node = *folder.entries[name];
  if (reply && reply->status() == Nfsstat4::kNoent) {
    Require(false, Rule::kEntries, *reply, reply->last(),
            "LOOKUP does not find %s (RFC 5661 §18.13.3)", Path{"", name}.Text());
  } else if (Succeeded(reply) && IsSameFile(*reply, 2, node, name) && !node.is_folder) {
    JudgeSize(*reply, 3, node, "");
  }
}

// Clients keep a folder's names for as long as its change attribute stays.
void Round::NamesChanged(Node& folder, const Reply& reply) {
  if (!folder.change) return;
  const std::optional<Reply> after =
      Ask({NfsArgop4::Putfh({folder.handle}), GetModelledAttributes()});
  if (!Succeeded(after)) return;
  const Attributes values = after->attributes(1);
  if (values.if_change() == nullptr) return;
  const uint64_t before = *std::exchange(folder.change, *values.if_change());
  const bool has_saved = reply.compound.operations[2].argop() == NfsOpnum4::kSavefh;
  Require(folder.change != before, Rule::kChange, *after, after->result(1),
          "GETATTR: the folder's change attribute is still %d, after %s changed its names", before,
          NameOf(reply.result(has_saved ? 3 : 1).value.resop()));
}

void Round::RenameOrLink(const Step& step) {
  // A folder is an entry of the top.
  const bool moves_folder = step.path.name.empty();
  const Path source = moves_folder ? Path{"", step.source.folder} : step.source;
  const Path target = moves_folder ? Path{"", step.path.folder} : step.path;
  const NodePtr node = moves_folder ? FolderAt(source.name) : OpenFileAt(source);
  const NodePtr from = node != nullptr ? FolderAt(source.folder) : nullptr;
  const NodePtr to = from != nullptr ? FolderAt(target.folder) : nullptr;
  if (to == nullptr) return;
  const NodePtr replaced = to->entries.contains(target.name) ? to->entries[target.name] : nullptr;
  const bool links = step.verb == Verb::kLink;
  // A server need not move or replace a file that is open.
  CloseFiles();
  Log("%s %s to %s", links ? "link" : "rename", source.Text(), target.Text());
  setting_.scratch.Expect(to->handle, target.name);
  const std::optional<Reply> reply =
      Ask({NfsArgop4::Putfh({(links ? node : from)->handle}), NfsArgop4(NfsOpnum4::kSavefh),
           NfsArgop4::Putfh({to->handle}),
           links ? NfsArgop4::Link({target.name}) : NfsArgop4::Rename({source.name, target.name})});
  if (links && reply && reply->status() == Nfsstat4::kPerm) {
    Succeeded(reply, {Nfsstat4::kPerm}, "hard links");
    return;
  }
  if (links && replaced != nullptr) {
    return ExpectRefusal(reply, {Nfsstat4::kExist}, "LINK names a file that exists");
  }
  if (replaced != nullptr && replaced != node && !replaced->entries.empty()) {
    if (reply && reply->ok()) Unlinked(*replaced);
    return ExpectRefusal(reply, {Nfsstat4::kExist, Nfsstat4::kNotempty},
                         "RENAME names a folder that is not empty");
  }
  const bool is_refused_name = reply && replaced == nullptr && !moves_folder &&
                               target.name != "a" &&
                               std::ranges::count(kNameRefusals, reply->status()) != 0;
  if (!(is_refused_name ? Succeeded(reply, kNameRefusals, "awkward names")
                        : Succeeded(reply, {Nfsstat4::kXdev, Nfsstat4::kMlink},
                                    "renames and links between some places"))) {
    return;
  }
  // A rename between two names of one file does nothing.
  if (replaced != node) {
    if (replaced != nullptr) Unlinked(*replaced);
    if (links) ++node->links;
    if (!links) from->entries.erase(source.name);
    to->entries[target.name] = node;
    NamesChanged(*to, *reply);
    if (!links && from != to) NamesChanged(*from, *reply);
  }
  client_ = 1 - client_;
  LookUp(*from, source.name);
  LookUp(*to, target.name);
}

void Round::Remove(const Path& path) {
  const bool is_folder = path.name.empty();
  const std::string& name = is_folder ? path.folder : path.name;
  const NodePtr folder = FolderAt(is_folder ? "" : path.folder);
  if (folder == nullptr || (is_folder ? FolderAt(name) : OpenFileAt(path)) == nullptr) return;
  const NodePtr node = folder->entries[name];
  CloseFiles();
  Log("remove %s", path.Text());
  const std::optional<Reply> reply =
      Ask({NfsArgop4::Putfh({folder->handle}), NfsArgop4::Remove({name})});
  if (reply && reply->ok()) Unlinked(*node);
  if (!node->entries.empty()) {
    return ExpectRefusal(reply, {Nfsstat4::kNotempty, Nfsstat4::kExist},
                         "REMOVE names a folder that is not empty");
  }
  if (!Succeeded(reply)) return;
  folder->entries.erase(name);
  NamesChanged(*folder, *reply);
  client_ = 1 - client_;
  LookUp(*folder, name);
}

// The server may give the handle of a folder that has gone to another's.
void Round::Unlinked(Node& node) {
  --node.links;
  if (node.is_folder) setting_.scratch.Drop(node.handle);
}

void Round::JudgeListing(const Node& folder) {
  if (!is_running()) return;
  const ClientOr<Listing> listing = List(setting_.clients, client_, folder.handle);
  if (!listing.ok()) return Stop(listing.error());
  if (!Succeeded(listing->reply)) return;
  std::vector<std::string> names;
  names.reserve(folder.entries.size());
  for (const auto& [name, node] : folder.entries) names.push_back(name);
  const auto [listed, modelled] = std::ranges::mismatch(listing->names, names);
  const bool is_extra =
      listed != listing->names.end() && (modelled == names.end() || *listed < *modelled);
  const bool is_missing = !is_extra && modelled != names.end();
  Require(!is_extra && !is_missing, Rule::kEntries, *listing->reply, listing->reply->last(),
          "READDIR %s %s%s", is_extra ? "gives" : "leaves out",
          Path{"", is_extra ? *listed : (is_missing ? *modelled : "")}.Text(),
          is_extra ? " twice, or though it is not there" : "");
}

// The rules of recorded traffic name the fault. Even ".." leads only to a folder of our own.
void Round::TryBadName(const Step& step) {
  const bool as_folder = step.variant % 2 == 0;
  const std::string& name = step.path.name;
  const NewAttributes attributes(kFolderMode, std::nullopt);
  Log("%s %s", as_folder ? "make the folder" : "create", step.path.Text());
  const std::optional<Reply> reply =
      Ask({NfsArgop4::Putfh({top_->handle}),
           as_folder ? CreateFolder(name, attributes.get())
                     : OpenByName(setting_.clients.client(client_), name, Createmode4::kGuarded,
                                  attributes.get())});
  if (!reply || !reply->ok()) return;
  setting_.scratch.Expect(top_->handle, name);
  end_ = End::kFault;
}

}  // namespace nfsxdr::check
