// The operations that change a directory. Each is on disk before its reply.
#include <sys/stat.h>

#include <climits>
#include <string>

#include "nfsxdr/server/internal/call.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::serving {
namespace {

constexpr uint32_t kMayChangeNames = kMayWrite | kMayExecute;

bool IsDirectory(const FileStat& file) { return file.type == FileType::kDirectory; }

}  // namespace

class AnyEntry final : public Listing {
 public:
  AnyEntry() : Listing(0, false) {}
  bool Add(std::string_view name, uint64_t /*position*/, const FileStat& /*stat*/,
           int /*error*/) override {
    found |= name != "." && name != "..";
    return !found;
  }

  bool found = false;
};

// Nothing may come between the checks of a change and the change.
Task Call::TakeTurn(Turns::Held& turn) {
  NFSXDR_TRY(RequireWritable());
  if (!service_.traits.enforces_posix) NFSXDR_ASK(service_.name_changes.Take(Into(turn)));
  co_return Nfsstat4::kOk;
}

Nfsstat4 Call::CheckSticky(const FileStat& directory, const FileStat& entry) const {
  const uint32_t uid = caller_.uid;
  return (directory.mode & S_ISVTX) == 0 || uid == 0 || uid == directory.owner || uid == entry.owner
             ? Nfsstat4::kOk
             : Nfsstat4::kPerm;
}

Task Call::RequireEmpty(const FileStat& file) {
  if (!IsDirectory(file) || service_.traits.enforces_posix) co_return Nfsstat4::kOk;
  AnyEntry entry;
  NFSXDR_ASK(files_.List(caller_, file.id, entry, Into()));
  co_return entry.found ? Nfsstat4::kNotempty : Nfsstat4::kOk;
}

Task Call::RequireOutside(FileStat directory, FileId moved) {
  constexpr int kMaxDepth = 1 << 16;
  if (service_.traits.enforces_posix) co_return Nfsstat4::kOk;
  for (int depth = 0; depth < kMaxDepth; ++depth) {
    if (directory.id == moved) co_return Nfsstat4::kInval;
    if (directory.id == service_.traits.root) co_return Nfsstat4::kOk;
    NFSXDR_ASK(files_.Parent(caller_, directory.id, Into(directory)));
  }
  co_return Blame("a RENAME gets SERVERFAULT: Parent() does not lead to the root");
}

void Call::NoteLostName(const FileStat& file) {
  if (IsDirectory(file) || file.links <= 1) service_.opens.LostLastName(file.id);
}

// Makes `name` in the current directory.
Task Call::Make(const std::string& name, NewFile file, WantedChanges wanted, FileStat& made,
                ChangeInfo4& info) {
  Turns::Held turn;
  FileStat directory;
  NFSXDR_TRY(co_await TakeTurn(turn));
  NFSXDR_TRY(co_await Look(current(), directory));
  NFSXDR_TRY(co_await Require(directory, kMayChangeNames));
  const bool inherits = (directory.mode & S_ISGID) != 0;
  const bool is_directory = file.type == FileType::kDirectory;
  file.owner = caller_.uid;
  file.group = inherits ? directory.group : caller_.gid;
  NFSXDR_TRY(wanted.Permit(caller_, {.owner = file.owner, .group = file.group}));
  if (file.type == FileType::kSymlink) wanted.mode = ACCESSPERMS;
  file.mode = wanted.mode.value_or(is_directory ? 0755 : 0644);
  if (is_directory && inherits) file.mode |= S_ISGID;
  if (wanted.size == 0U) wanted.size.reset();
  wanted.mode.reset();
  // Set-ID bits must not be there before the owner is.
  if (!is_directory && (file.mode & (S_ISUID | S_ISGID)) != 0 && (wanted.owner || wanted.group)) {
    wanted.mode = file.mode;
    file.mode &= ACCESSPERMS;
  }
  NFSXDR_ASK(files_.Create(caller_, directory.id, name, file, Into(made)));
  NFSXDR_TRY(CheckId(made));
  Bitmap set;
  Nfsstat4 status = co_await MakeWay(made);
  if (status == Nfsstat4::kOk) status = co_await Apply(made, wanted, set);
  if (status != Nfsstat4::kOk) {
    files_.Remove(caller_, directory.id, name, Into());
    const Nfsstat4 removed = co_await Answered();
    if (removed == Nfsstat4::kOk) NoteLostName(made);
    co_return status;
  }
  turn.reset();
  NFSXDR_TRY(co_await Sync(made.id));
  co_return co_await Settle(directory, info);
}

// Regular files are made by OPEN.
Task Call::Run(Create4Args args, PendingAnswer<Create4Res> answer) {
  const NfsFtype4 type = args.objtype.type();
  if (type < NfsFtype4::kDir || type > NfsFtype4::kFifo) co_return Nfsstat4::kBadtype;
  WantedChanges wanted;
  NFSXDR_TRY(wanted.Parse(args.createattrs, minor_version()));
  if (wanted.size) co_return Nfsstat4::kInval;
  NFSXDR_TRY(RequireWritable());
  NewFile file = {.type = static_cast<FileType>(type)};
  std::string link_text;
  if (const Bytes* text = args.objtype.if_linkdata()) {
    if (!service_.can.reads_links) co_return Nfsstat4::kNotsupp;
    if (text->size() >= PATH_MAX) co_return Nfsstat4::kNametoolong;
    file.link_text = link_text = ToString(*text);
  }
  if (const Specdata4* device = args.objtype.if_devdata()) {
    if (caller_.uid != 0) co_return Nfsstat4::kPerm;
    file.device = {device->specdata1, device->specdata2};
  }
  const std::string name = ToString(args.objname);
  Create4Resok result = {.attrset = wanted.mask};
  FileStat made;
  NFSXDR_TRY(co_await Make(name, file, wanted, made, result.cinfo));
  SetCurrent(ServedFileOf(made));
  answer.Reply(Create4Res::Ok(result));
  co_return Nfsstat4::kOk;
}

Task Call::Run(Link4Args args, PendingAnswer<Link4Res> answer) {
  const std::string name = ToString(args.newname);
  Turns::Held turn;
  FileStat file;
  FileStat directory;
  NFSXDR_TRY(co_await TakeTurn(turn));
  NFSXDR_TRY(co_await Look(saved(), file));
  NFSXDR_TRY(co_await Look(current(), directory));
  NFSXDR_TRY(co_await Require(directory, kMayChangeNames));
  if (file.links == 0) co_return Nfsstat4::kNoent;
  // As with Linux's protected_hardlinks: nobody may pin a file that is not theirs to change.
  if (caller_.uid != 0 && caller_.uid != file.owner) {
    const Nfsstat4 status = co_await Require(file, kMayRead | kMayWrite);
    if (status != Nfsstat4::kOk || file.type != FileType::kRegular || SetIdBitsOf(file) != 0)
      co_return Nfsstat4::kPerm;
  }
  NFSXDR_TRY(co_await MakeWay(file));
  NFSXDR_ASK(files_.Link(caller_, file.id, directory.id, name, Into()));
  turn.reset();
  Link4Resok result;
  NFSXDR_TRY(co_await Sync(file.id));
  NFSXDR_TRY(co_await Settle(directory, result.cinfo));
  answer.Reply(Link4Res::Ok(result));
  co_return Nfsstat4::kOk;
}

Task Call::Run(Remove4Args args, PendingAnswer<Remove4Res> answer) {
  const std::string name = ToString(args.target);
  Turns::Held turn;
  FileStat directory;
  FileStat entry;
  NFSXDR_TRY(co_await TakeTurn(turn));
  NFSXDR_TRY(co_await Look(current(), directory));
  NFSXDR_TRY(co_await FetchChild(directory, name, entry));
  NFSXDR_TRY(co_await Require(directory, kMayChangeNames));
  NFSXDR_TRY(CheckSticky(directory, entry));
  NFSXDR_TRY(co_await RequireEmpty(entry));
  NFSXDR_TRY(co_await MakeWay(entry, /*ends_layouts=*/entry.links <= 1));
  NFSXDR_ASK(files_.Remove(caller_, directory.id, name, Into()));
  NoteLostName(entry);
  turn.reset();
  Remove4Resok result;
  NFSXDR_TRY(co_await Settle(directory, result.cinfo));
  answer.Reply(Remove4Res::Ok(result));
  co_return Nfsstat4::kOk;
}

// RFC 5661 §18.26.3.
Task Call::Run(Rename4Args args, PendingAnswer<Rename4Res> answer) {
  const std::string old_name = ToString(args.oldname);
  const std::string new_name = ToString(args.newname);
  Turns::Held turn;
  FileStat from;
  FileStat to;
  FileStat moved;
  FileStat replaced;
  NFSXDR_TRY(co_await TakeTurn(turn));
  NFSXDR_TRY(co_await Look(saved(), from));
  NFSXDR_TRY(co_await Look(current(), to));
  NFSXDR_TRY(co_await FetchChild(from, old_name, moved));
  Nfsstat4 status = co_await FetchChild(to, new_name, replaced);
  if (status != Nfsstat4::kNoent) NFSXDR_TRY(status);
  const bool replaces = status == Nfsstat4::kOk;
  Rename4Resok result;
  if (replaces && replaced.id == moved.id) {
    result.source_cinfo = {true, ChangeOf(service_, from), ChangeOf(service_, from)};
    result.target_cinfo = {true, ChangeOf(service_, to), ChangeOf(service_, to)};
    answer.Reply(Rename4Res::Ok(result));
    co_return Nfsstat4::kOk;
  }

  NFSXDR_TRY(co_await Require(from, kMayChangeNames));
  NFSXDR_TRY(co_await Require(to, kMayChangeNames));
  NFSXDR_TRY(CheckSticky(from, moved));
  if (IsDirectory(moved) && from.id != to.id) {
    NFSXDR_TRY(co_await RequireOutside(to, moved.id));
    NFSXDR_TRY(co_await Require(moved, kMayWrite));  // its ".." changes
  }
  status = Nfsstat4::kOk;
  if (replaces) {
    NFSXDR_TRY(CheckSticky(to, replaced));
    if (IsDirectory(moved) != IsDirectory(replaced)) co_return Nfsstat4::kExist;
    status = co_await RequireEmpty(replaced);
  }
  if (status == Nfsstat4::kOk) {
    NFSXDR_TRY(co_await MakeWay(moved));
    if (replaces) NFSXDR_TRY(co_await MakeWay(replaced, /*ends_layouts=*/replaced.links <= 1));
    files_.Rename(caller_, from.id, old_name, to.id, new_name, Into());
    status = co_await Answered();
  }
  if (status == Nfsstat4::kNotempty || status == Nfsstat4::kIsdir || status == Nfsstat4::kNotdir)
    co_return Nfsstat4::kExist;
  NFSXDR_TRY(status);
  if (replaces) NoteLostName(replaced);
  turn.reset();
  NFSXDR_TRY(co_await Settle(to, result.target_cinfo));
  result.source_cinfo = result.target_cinfo;
  if (from.id != to.id) NFSXDR_TRY(co_await Settle(from, result.source_cinfo));
  answer.Reply(Rename4Res::Ok(result));
  co_return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal::serving
