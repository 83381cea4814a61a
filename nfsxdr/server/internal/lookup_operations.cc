// The operations that find files and describe them.
#include <string>
#include <utility>

#include "nfsxdr/server/internal/call.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::internal::serving {
namespace {

// A cookie is the storage's own position. Positions 0 to 2 are reserved as cookies, and move to
// just below the top.
constexpr uint64_t kFirstCookie = 3;
constexpr uint64_t kMovedCookies = INT64_MAX - kFirstCookie;

NfsCookie4 CookieOf(uint64_t position) {
  return position < kFirstCookie ? kMovedCookies + position : position;
}

uint64_t PositionOf(NfsCookie4 cookie) {
  return cookie - kMovedCookies < kFirstCookie ? cookie - kMovedCookies : cookie;
}

}  // namespace

Nfsstat4 Call::FindRoot(ServedFile& root) {
  root = ServedFileOf({.id = service_.traits.root, .type = FileType::kDirectory});
  return Nfsstat4::kOk;
}

Nfsstat4 Call::Find(ServedFile& file) {
  FileType type{};
  const FileId root = service_.traits.root;
  if (HasPass(file.handle)) return AdmitHandleOfLayout(file.handle);
  NFSXDR_RETURN_IF_FAILED(CheckHandle(root, file.handle, type));
  if (service_.serves_only_data && IdInHandle(file.handle) != root) return Nfsstat4::kPnfsNoLayout;
  file.type = WireType(type);
  return Nfsstat4::kOk;
}

Nfsstat4 Call::FindParent(const ServedFile& /*directory*/, ServedFile& parent) {
  parent = ServedFileOf(fetched_);
  return Nfsstat4::kOk;
}

Nfsstat4 Call::Lookup(const ServedFile& directory, const std::string& /*name*/, ServedFile& found) {
  return FindParent(directory, found);
}

Nfsstat4 Call::Describe(const ServedFile& /*file*/, const Bitmap& /*wanted*/,
                        Attributes& attributes) {
  DescribeService(service_, space_, attributes);
  describer_.Describe(service_, fetched_, attributes);
  return Nfsstat4::kOk;
}

// The operation that uses the file asks the storage about it, so PUTFH does only if none follows.
Step Call::On(const Putfh4Args& args, Answer<Putfh4Res>& answer) {
  const Nfsstat4 status = AnswerByDefault(args);
  if (status != Nfsstat4::kOk) return answer.Fail(status);
  SetCurrent(current());
  if (answer.operation_index() + 1 == answer.operation_count()) return Defer(args, answer);
  return answer.Reply({Nfsstat4::kOk});
}

Task Call::Run(Putfh4Args /*args*/, PendingAnswer<Putfh4Res> answer) {
  NFSXDR_TRY(co_await RequirePass(/*to_write=*/false));
  NFSXDR_TRY(co_await Look(current(), fetched_));
  answer.Reply({Nfsstat4::kOk});
  co_return Nfsstat4::kOk;
}

Task Call::FetchChild(const FileStat& directory, const std::string& name, FileStat& child) {
  NFSXDR_TRY(co_await Require(directory, kMayExecute));
  NFSXDR_ASK(files_.Lookup(caller_, directory.id, name, Into(child)));
  co_return CheckId(child);
}

Task Call::FetchEntry(Bytes name) {
  const std::string text = ToString(name);
  FileStat directory;
  NFSXDR_TRY(co_await Look(current(), directory));
  co_return co_await FetchChild(directory, text, fetched_);
}

Task Call::FetchParent() {
  FileStat directory;
  NFSXDR_TRY(co_await Look(current(), directory));
  if (directory.type != FileType::kDirectory) co_return Nfsstat4::kNotdir;
  if (directory.id == service_.traits.root) co_return Nfsstat4::kNoent;
  NFSXDR_TRY(co_await Require(directory, kMayExecute));
  NFSXDR_ASK(files_.Parent(caller_, directory.id, Into(fetched_)));
  co_return CheckId(fetched_);
}

Task Call::FetchAttributes(Bitmap wanted) {
  if (serves_only_data_) NFSXDR_TRY(co_await RequirePass(/*to_write=*/false));
  if (service_.can.has_space && !(wanted & kSpaceAttributes).empty())
    NFSXDR_ASK(files_.Space(caller_, Into(space_)));
  NFSXDR_ASK(files_.Stat(caller_, IdInHandle(current().handle), Into(fetched_)));
  co_return CheckStat(current(), fetched_);
}

Task Call::Run(Lookup4Args args, PendingAnswer<Lookup4Res> answer) {
  NFSXDR_TRY(co_await FetchEntry(args.objname));
  co_return ReplyByDefault(args, answer);
}

Task Call::Run(Lookupp4Args args, PendingAnswer<Lookupp4Res> answer) {
  NFSXDR_TRY(co_await FetchParent());
  co_return ReplyByDefault(args, answer);
}

Task Call::Run(Secinfo4Args args, PendingAnswer<Secinfo4Res> answer) {
  NFSXDR_TRY(co_await FetchEntry(args.name));
  co_return ReplyByDefault(args, answer);
}

Task Call::Run(SecinfoNoName4Args args, PendingAnswer<SecinfoNoName4Res> answer) {
  if (args == SecinfoStyle4::kParent) NFSXDR_TRY(co_await FetchParent());
  co_return ReplyByDefault(args, answer);
}

Task Call::Run(Getattr4Args args, PendingAnswer<Getattr4Res> answer) {
  NFSXDR_TRY(co_await FetchAttributes(args.attr_request));
  NFSXDR_TRY(GetAttributes(current(), args.attr_request, attributes_));
  answer.From(args, attributes_);
  co_return Nfsstat4::kOk;
}

Task Call::Run(Verify4Args args, PendingAnswer<Verify4Res> answer) {
  NFSXDR_TRY(co_await FetchAttributes(args.obj_attributes.attrmask));
  co_return ReplyByDefault(args, answer);
}

Task Call::Run(Nverify4Args args, PendingAnswer<Nverify4Res> answer) {
  NFSXDR_TRY(co_await FetchAttributes(args.obj_attributes.attrmask));
  co_return ReplyByDefault(args, answer);
}

Task Call::Run(Access4Args args, PendingAnswer<Access4Res> answer) {
  FileStat file;
  uint32_t rights = 0;
  NFSXDR_TRY(co_await Look(current(), file));
  NFSXDR_ASK(files_.Access(caller_, file, kMayRead | kMayWrite | kMayExecute, Into(rights)));
  const FileSystemRef& can = service_.can;
  const bool is_directory = file.type == FileType::kDirectory;
  // What is written to a device or a pipe stays on the client.
  const bool is_stored = is_directory || file.type == FileType::kRegular;
  const bool writes = (rights & kMayWrite) != 0 && !(service_.read_only && is_stored);
  const bool searches = (rights & kMayExecute) != 0;
  uint32_t known = kAccess4Read | kAccess4Modify | kAccess4Extend |
                   (is_directory ? kAccess4Lookup | kAccess4Delete : kAccess4Execute);
  if (minor_version() >= 2) known |= kAccess4Xaread | kAccess4Xawrite | kAccess4Xalist;
  uint32_t granted = searches ? kAccess4Lookup | kAccess4Execute : 0;
  if ((rights & kMayRead) != 0) granted |= kAccess4Read | kAccess4Xaread | kAccess4Xalist;
  if (writes) granted |= kAccess4Xawrite;
  if (writes && (is_directory ? searches : can.writes || !is_stored))
    granted |= kAccess4Modify | kAccess4Extend | kAccess4Delete;
  if (!can.has_xattrs) granted &= ~(kAccess4Xaread | kAccess4Xawrite | kAccess4Xalist);
  answer.Reply(Access4Res::Ok({args.access & known, args.access & known & granted}));
  co_return Nfsstat4::kOk;
}

class Call::ReaddirListing final : public Listing {
 public:
  // `attributes_` holds those that all files share.
  ReaddirListing(Call& call, Encoder& out, const Readdir4Args& args, bool may_search)
      : Listing(PositionOf(args.cookie), args.attr_request.Has(Attr::kFilehandle)),
        call_(call),
        wanted_(args.attr_request),
        builder_(out, args),
        may_search_(may_search) {}

  bool Add(std::string_view name, uint64_t position, const FileStat& stat, int error) override {
    if (status_ == Nfsstat4::kOk) status_ = call_.CheckId(stat);
    if (status_ == Nfsstat4::kOk && after() != 0 && position == after())
      status_ = call_.Blame("a READDIR gets SERVERFAULT: List() must start behind after()");
    if (status_ != Nfsstat4::kOk) return false;
    if (name == "." || name == "..") return true;
    if (error != 0 || !may_search_)
      return AddBareName(name, position, stat, StatusOfErrno(may_search_ ? error : EACCES));
    call_.describer_.Describe(call_.service_, stat, call_.attributes_);
    if (wants_generations()) call_.attributes_.set_filehandle(call_.ServedFileOf(stat).handle);
    return builder_.Add(CookieOf(position), name, call_.attributes_);
  }

  Nfsstat4 Finish() { return status_ == Nfsstat4::kOk ? builder_.Finish() : status_; }

 private:
  // What a directory itself says of an entry. If that is not all that was asked for, the entry's
  // rdattr_error says why, or else the listing fails (RFC 5661 §18.23.3).
  bool AddBareName(std::string_view name, uint64_t position, const FileStat& stat, Nfsstat4 why) {
    Attributes known;
    known.set_fileid(stat.id.number);
    known.set_mounted_on_fileid(stat.id.number);
    if (stat.type != FileType{}) known.set_type(WireType(stat.type));
    known.set_rdattr_error(Nfsstat4::kOk);
    if (!(wanted_ - known.mask()).empty()) {
      known.set_rdattr_error(why);
      if (!wanted_.Has(Attr::kRdattrError)) status_ = why;
    }
    return status_ == Nfsstat4::kOk && builder_.Add(CookieOf(position), name, known);
  }

  Call& call_;
  const Bitmap wanted_;
  ReaddirBuilder builder_;
  const bool may_search_;
  Nfsstat4 status_ = Nfsstat4::kOk;
};

Task Call::Run(Readdir4Args args, PendingAnswer<Readdir4Res> answer) {
  if ((args.cookie != 0 && args.cookie < kFirstCookie) || args.cookie > INT64_MAX)
    co_return Nfsstat4::kBadCookie;
  args.attr_request =
      args.attr_request & service_.supported_attributes & AttributesOfMinorVersion(minor_version());
  NFSXDR_TRY(co_await FetchAttributes(args.attr_request));
  uint32_t rights = 0;
  NFSXDR_ASK(files_.Access(caller_, fetched_, kMayRead | kMayExecute, Into(rights)));
  if ((rights & kMayRead) == 0) co_return Nfsstat4::kAccess;
  NFSXDR_TRY(GetAttributes(current(), args.attr_request, attributes_));
  ReaddirListing listing(*this, answer.Begin(), args, (rights & kMayExecute) != 0);
  NFSXDR_ASK(files_.List(caller_, fetched_.id, listing, Into()));
  NFSXDR_TRY(listing.Finish());
  answer.End(Nfsstat4::kOk);
  co_return Nfsstat4::kOk;
}

// The client resolves the link, in its own name space. The server never does.
Task Call::Run(Readlink4Args /*args*/, PendingAnswer<Readlink4Res> answer) {
  std::string text;
  NFSXDR_TRY(co_await Look(current(), fetched_));
  NFSXDR_ASK(files_.ReadLink(caller_, fetched_.id, Into(text)));
  answer.Reply(Readlink4Res::Ok({text}));
  co_return Nfsstat4::kOk;
}

}  // namespace nfsxdr::internal::serving
