#include "nfsxdr/check/live/probe.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "nfsxdr/walk/wire.h"

namespace nfsxdr::check {
namespace {

constexpr NfsOpnum4 kReads[] = {NfsOpnum4::kRead, NfsOpnum4::kReadPlus};
constexpr uint64_t kPage = 4096;
// A window reaches this far to each side of its mark.
constexpr uint64_t kReach = 64 << 10;
// Little more than the least that ClientSession works with, and no multiple of 4.
constexpr uint32_t kSmallReplySize = 1501;

}  // namespace

Probe::Probe(std::string url, RemoteOptions options, Findings& findings)
    : url_(std::move(url)), options_(std::move(options)), findings_(findings) {
  options_.session.slots = 1;
}

Probe::Outcome Probe::Run() {
  if (!Open(/*max_reply_size=*/0)) return {};
  const FileInfo before = file_->info();
  const std::string path = file_->client().path();
  size_ = before.size;
  ChooseWindows();
  const auto content = std::make_shared<const std::optional<Content>>(ReadWindows());
  LocalCopy copy = {path.substr(path.rfind('/') + 1), "READ and GETATTR", size_, {}, content};
  for (size_t i = 0; *content && i < windows_.size(); ++i) {
    copy.extents.push_back({windows_[i].offset, (**content)[i]});
  }

  AskForWindows();
  for (const uint64_t mark : marks_) AskAround(mark);
  for (const NfsOpnum4 opcode : kReads) {
    Read(opcode, windows_.back().offset, UINT32_MAX);
    for (const uint64_t far : {size_ + kPage, uint64_t{1} << 32, uint64_t{1} << 62}) {
      if (far > size_) Read(opcode, far, kPage);
    }
  }
  FillReplies(copy, Effect::kRepeatable);
  AskForLists();
  if (Open(kSmallReplySize)) FillReplies(copy, Effect::kNone);
  if (!Open(/*max_reply_size=*/0)) return {};

  // The change attribute may be too coarse to show a write.
  const bool is_same = ReadWindows() == *content;
  if (calls_left_ == 0 || !Succeeded(file_->Refresh())) return {};
  if (file_->info().size != before.size || file_->info().change != before.change) {
    findings_.GiveUp("the file changed during the check");
  } else if (!is_same) {
    findings_.GiveUp("READ gave other bytes the second time, with the same change attribute");
  } else {
    return {true, *content ? std::optional(copy) : std::nullopt};
  }
  return {};
}

bool Probe::Open(uint32_t max_reply_size) {
  // This GETATTR shows that the size held for the reads before it.
  if (file_ && calls_left_ != 0) Succeeded(file_->Refresh());
  file_.reset();
  if (calls_left_ == 0) return false;
  options_.session.max_reply_size = max_reply_size;
  ClientOr<RemoteFile> file = RemoteFile::Open(url_, {}, options_);
  if (file.ok()) {
    file_ = *std::move(file);
  } else if (max_reply_size != 0 && file.error().kind == ClientError::Kind::kRefused) {
    findings_.Skip("sessions with small replies, which the server refuses");
  } else if (file.error().status == Nfsstat4::kIsdir) {
    findings_.GiveUp(
        "the URL names a directory; name a file, best one with data and holes, or add --write");
  } else {
    Succeeded(file.error());
  }
  return file_.has_value();
}

void Probe::ChooseWindows() {
  constexpr uint64_t kParts = 4;
  marks_ = {size_, std::min(size_, kPage), std::min(size_, uint64_t{1} << 32)};
  // SEEK may be wrong, so some marks do not depend on it.
  for (uint64_t part = 0; part < kParts; ++part) marks_.insert(size_ / kParts * part);
  uint64_t at = 0;
  for (size_t edge = 0; edge < kMaxEdges; ++edge) {
    const auto found = Seek(at, edge % 2 == 0 ? DataContent4::kData : DataContent4::kHole);
    if (!found || found->eof() || found->end() >= size_) break;
    marks_.insert(at = found->end());
  }
  const uint64_t reach = size_ <= kMaxWholeFile ? size_ : kReach;
  for (const uint64_t mark : marks_) {
    const uint64_t begin = (mark - std::min(mark, reach)) / kPage * kPage;
    if (windows_.empty() || begin > windows_.back().end()) windows_.push_back({begin, 0});
    windows_.back().length = std::min(size_, mark + reach) - windows_.back().offset;
  }
}

// In the plainest way: from the start of a page, in pieces of a usual size.
std::optional<Probe::Content> Probe::ReadWindows() {
  Content content;
  for (const FileRange window : windows_) {
    std::vector<std::byte>& bytes = content.emplace_back();
    while (bytes.size() < window.length) {
      const uint64_t at = window.offset + bytes.size();
      const uint64_t count =
          std::min<uint64_t>({window.end() - at, kReach, file_->state().read_size()});
      const std::optional<Claim> got = Read(NfsOpnum4::kRead, at, count);
      if (!got || got->data().empty() || got->end() > at + count) {
        findings_.GiveUp(absl::StrFormat("READ does not give the bytes at offset %d: %s", at,
                                         NameOf(reply_.status)));
        return std::nullopt;
      }
      internal::Append(bytes, got->data().front().bytes);
    }
  }
  return content;
}

void Probe::AskForWindows() {
  for (const FileRange window : windows_) {
    for (uint64_t at = window.offset; at < window.end();) {
      const std::optional<Claim> got = Read(NfsOpnum4::kReadPlus, at, window.end() - at);
      if (!got) break;
      at = std::max(got->end(), at + kPage);
    }
  }
}

void Probe::AskAround(uint64_t mark) {
  for (const uint64_t offset : std::set{mark - std::min(mark, kPage + 3),
                                        mark - std::min<uint64_t>(mark, 1), mark, mark + 1}) {
    for (const uint64_t count : {0, 1, 2, 7, 4096, 8195}) {
      for (const NfsOpnum4 opcode : kReads) Read(opcode, offset, count);
    }
    Seek(offset, DataContent4::kData);
    Seek(offset, DataContent4::kHole);
  }
}

// A server that miscounts its room shows it in the largest reply that it will send. With
// kRepeatable the call asks for its reply to be cached, and that has a small limit.
void Probe::FillReplies(const LocalCopy& copy, Effect effect) {
  const uint64_t offset = FirstNonzero(copy.image(), {0, size_}).value_or(0);
  const auto window = std::ranges::find_if(
      windows_, [&](const FileRange& one) { return offset < one.end() || one.end() == size_; });
  const uint64_t most = window->end() == size_ ? kReach : std::min(kReach, window->end() - offset);
  for (const NfsOpnum4 opcode : kReads) {
    for (uint64_t fits = 0, fails = most + 1, count = most; fits + 1 < fails;
         count = (fits + fails) / 2) {
      const std::optional<Claim> got = Read(opcode, offset, count, effect);
      (got && got->end() >= std::min(size_, offset + count) ? fits : fails) = count;
    }
  }
  // These fill a reply even if the file is empty.
  const auto getattr = [] {
    return NfsArgop4::Getattr(
        {FileInfo::kAttributes | Bitmap{Attr::kSupportedAttrs, Attr::kFsid, Attr::kFilehandle,
                                        Attr::kFileid, Attr::kOwner, Attr::kOwnerGroup,
                                        Attr::kTimeAccess, Attr::kTimeMetadata}});
  };
  for (uint32_t times = 1; times + 2 <= file_->client().session().max_operations(); ++times) {
    if (Ask(file_->state().handle(), getattr, effect, times) == nullptr) break;
    if (reply_.status != Nfsstat4::kOk) break;
  }
}

void Probe::AskForLists() {
  if (calls_left_ == 0) return;
  const ClientOr<NfsFh4> directory = file_->client().Find("..");
  const auto ask = [&](uint32_t maxcount, Effect effect) {
    const Readdir4Args entries = {
        .dircount = maxcount, .maxcount = maxcount, .attr_request = {Attr::kType, Attr::kSize}};
    const Listxattrs4Args names = {.maxcount = maxcount};
    if (directory.ok()) Ask(*directory, [&] { return NfsArgop4::Readdir(entries); }, effect);
    Ask(file_->state().handle(), [&] { return NfsArgop4::Listxattrs(names); }, effect);
  };
  for (uint32_t maxcount = 1; maxcount < 200; maxcount += 3) ask(maxcount, Effect::kNone);
  ask(kReach, Effect::kRepeatable);
}

std::optional<Claim> Probe::Read(NfsOpnum4 opcode, uint64_t offset, uint64_t count, Effect effect) {
  const auto make = [&] {
    const Stateid4& stateid = file_->state().stateid();
    const auto size = static_cast<uint32_t>(count);
    return opcode == NfsOpnum4::kRead ? NfsArgop4::Read({stateid, offset, size})
                                      : NfsArgop4::ReadPlus({stateid, offset, size});
  };
  const OpResult* result = Ask(file_->state().handle(), make, effect);
  return result != nullptr && result->ok() ? Claim::Of(asked_, *result) : std::nullopt;
}

std::optional<Claim> Probe::Seek(uint64_t offset, DataContent4 what) {
  const OpResult* result = Ask(file_->state().handle(), [&] {
    return NfsArgop4::Seek({file_->state().stateid(), offset, what});
  });
  return result != nullptr && result->ok() ? Claim::Of(asked_, *result) : std::nullopt;
}

// `make` runs for each try, since the stateid changes if the server restarts.
const OpResult* Probe::Ask(const NfsFh4& handle, const std::function<NfsArgop4()>& make,
                           Effect effect, uint32_t times) {
  const NfsOpnum4 opcode = make().argop();
  reply_ = {};
  if (calls_left_ == 0 || not_offered_.contains(opcode)) return nullptr;
  if (--calls_left_ == 0) findings_.GiveUp("the server's reads are too short to get through");
  const ClientOr<Bytes> reply = file_->client().Exchange(effect, [&](ClientRequest& request) {
    asked_ = make();
    CompoundClient& compound = request.compound();
    compound.Add(Putfh4Args{handle});
    for (uint32_t i = 0; i < times; ++i) compound.Add(asked_);
  });
  // A server may refuse on SEQUENCE what would not fit.
  if (!reply.ok() && reply.error().status != Nfsstat4::kRepTooBig &&
      reply.error().status != Nfsstat4::kRepTooBigToCache) {
    Succeeded(reply.error());
  }
  if (!reply.ok()) return nullptr;
  reply_ = Compound::Parse({}, {InPlace(*reply)});
  if (reply_.status == Nfsstat4::kNotsupp || reply_.status == Nfsstat4::kOpIllegal) {
    not_offered_.insert(opcode);
    findings_.Skip(NameOf(opcode) + ", which the server does not offer");
  }
  constexpr size_t kIndex = 2;  // after SEQUENCE and PUTFH
  const bool is_answered =
      reply_.results.size() > kIndex && reply_.results[kIndex].value.resop() == opcode;
  return is_answered ? &reply_.results[kIndex] : nullptr;
}

bool Probe::Succeeded(const ClientError& error) {
  if (error.ok()) return true;
  findings_.GiveUp(error.message);
  calls_left_ = 0;
  return false;
}

}  // namespace nfsxdr::check
