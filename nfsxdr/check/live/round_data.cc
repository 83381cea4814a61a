// The steps of a Round that change and read the bytes of files.

#include <algorithm>
#include <utility>

#include "nfsxdr/check/live/round.h"
#include "nfsxdr/check/writes/verifier_trail.h"

namespace nfsxdr::check {
namespace {

// So much less space than size, or so long a jump of SEEK, shows that the server keeps holes.
constexpr uint64_t kTellingHole = 2 << 20;

std::string InWords(FileRange range) {
  return absl::StrFormat("%d byte%s at %d", range.length, range.length == 1 ? "" : "s",
                         range.offset);
}

std::optional<uint64_t> ChangeIn(const Reply& reply, size_t getattr) {
  const Attributes values = reply.attributes(getattr);
  return values.if_change() != nullptr ? std::optional(*values.if_change()) : std::nullopt;
}

}  // namespace

bool Round::HasMinorVersion2(NfsOpnum4 opcode) {
  if (setting_.clients.client(client_).session().minor_version() >= 2) return true;
  findings_.Skip(NameOf(opcode) + ", which the server does not offer");
  return false;
}

void Round::TakeDataStep(const Step& step) {
  const bool copies = step.verb == Verb::kCopy || step.verb == Verb::kClone;
  if (!setting_.keeps_holes &&
      std::max(step.range.offset, copies ? step.to_offset : 0) >= kFarOffset) {
    return findings_.Skip("steps at offsets of 2 and 4 GiB, since the server shows no holes");
  }
  if (copies) return Copy(step);
  const NodePtr file = OpenFileAt(step.path);
  if (file == nullptr) return;
  const Stateid4 stateid = *file->opens[client_];
  const std::string name = step.path.Text();
  const auto [offset, length] = step.range;
  switch (step.verb) {
    case Verb::kWrite: {
      const std::vector<std::byte> data = step.Data();
      const auto zeros = std::ranges::count(data, std::byte{0});
      Log("write %s of %s, %s%s", InWords(step.range), name, std::string(Name(step.stable)),
          zeros != 0 ? absl::StrFormat(" (%d are zeros)", zeros) : "");
      return Write(*file, offset, data, step.stable);
    }
    case Verb::kCommit:
      Log("commit %s", name);
      if (!Commit(*file)) WritesWereLost(*file);
      return;
    case Verb::kTruncate:
      Log("set the size of %s to %d", name, offset);
      Modify(*file, NfsArgop4::Setattr({stateid, NewAttributes(std::nullopt, offset).get()}));
      return;
    case Verb::kPunch:
      if (!HasMinorVersion2(NfsOpnum4::kDeallocate)) return;
      Log("deallocate %s of %s", InWords(step.range), name);
      Modify(*file, NfsArgop4::Deallocate({stateid, offset, length}));
      return;
    case Verb::kAllocate:
      if (!HasMinorVersion2(NfsOpnum4::kAllocate)) return;
      Log("allocate %s of %s", InWords(step.range), name);
      Modify(*file, NfsArgop4::Allocate({stateid, offset, length}));
      return;
    case Verb::kSeek: {
      if (!HasMinorVersion2(NfsOpnum4::kSeek)) return;
      const bool for_data = step.variant % 2 == 0;
      Log("seek %s from %d in %s", for_data ? "data" : "a hole", offset, name);
      const std::optional<uint64_t> found = Read(
          *file,
          NfsArgop4::Seek({stateid, offset, for_data ? DataContent4::kData : DataContent4::kHole}));
      setting_.keeps_holes |= for_data && found > offset + kTellingHole;
      return;
    }
    default:
      Log("read %s of %s%s", InWords(step.range), name,
          step.verb == Verb::kReadPlus ? ", by READ_PLUS" : "");
      return ReadRange(*file, step.range, step.verb == Verb::kReadPlus);
  }
}

// A server may write less than it is given.
void Round::Write(Node& file, uint64_t offset, internal::ByteSpan data, StableHow4 stable) {
  constexpr int kMaxCalls = 4096;
  for (int calls = 0; calls < kMaxCalls; ++calls) {
    const Bytes piece = data.first(std::min<uint64_t>(data.size(), setting_.max_write));
    const uint64_t count =
        Modify(file, NfsArgop4::Write({*file.opens[client_], offset, stable, piece}));
    data = data.subspan(count);
    offset += count;
    if (count == 0 || data.empty()) return;
  }
}

void Round::Copy(const Step& step) {
  const bool clones = step.verb == Verb::kClone;
  if (!HasMinorVersion2(clones ? NfsOpnum4::kClone : NfsOpnum4::kCopy)) return;
  const NodePtr source = OpenFileAt(step.source);
  if (source == nullptr || source->size == 0) return;
  const NodePtr file = OpenFileAt(step.path);
  if (file == nullptr || file == source) return;
  FileRange range = {step.range.offset < source->size ? step.range.offset : 0, 0};
  range.length = std::min(step.range.length, source->size - range.offset);
  Log("%s %s of %s to %d of %s", clones ? "clone" : "copy", InWords(range), step.source.Text(),
      step.to_offset, step.path.Text());
  const Stateid4 from = *source->opens[client_];
  const Stateid4 to = *file->opens[client_];
  // So that the rules of recorded traffic can follow the bytes too.
  if (source->unstable && !Commit(*source)) return WritesWereLost(*source);
  Modify(*file,
         clones ? NfsArgop4::Clone({from, to, range.offset, step.to_offset, range.length})
                : NfsArgop4::Copy({from, to, range.offset, step.to_offset, range.length,
                                   /*consecutive=*/true, /*synchronous=*/true}),
         source.get(), *source->bytes.Get(range));
}

// The GETATTRs on both sides also let a capture of this traffic prove what the model does.
uint64_t Round::Modify(Node& file, const NfsArgop4& operation, const Node* source,
                       internal::ByteSpan copied) {
  std::vector<NfsArgop4> operations;
  if (source != nullptr) {
    operations = {NfsArgop4::Putfh({source->handle}), GetModelledAttributes(),
                  NfsArgop4(NfsOpnum4::kSavefh)};
  }
  const size_t index = operations.size() + 2;
  operations.insert(operations.end(), {NfsArgop4::Putfh({file.handle}), GetModelledAttributes(),
                                       operation, GetModelledAttributes()});
  const std::optional<Reply> reply = Ask(operations);
  const bool succeeded =
      operation.argop() == NfsOpnum4::kClone
          ? Succeeded(reply, {Nfsstat4::kInval, Nfsstat4::kXdev, Nfsstat4::kFbig},
                      "clones of some ranges")
      : reply && reply->status() == Nfsstat4::kFbig
          ? Succeeded(reply, {Nfsstat4::kFbig}, "files so large")
          : Succeeded(reply, {Nfsstat4::kOffloadNoReqs, Nfsstat4::kOffloadDenied, Nfsstat4::kXdev},
                      "synchronous copies");
  if (!succeeded || !JudgeSize(*reply, index - 1, file, "")) return 0;

  Change change = *Change::Of(operation, &reply->result(index));
  const std::string name = NameOf(operation.argop());
  if (change.goes_on) {
    Stop(
        {ClientError::Kind::kRefused, "a COPY that was to be synchronous goes on after its reply"});
    return 0;
  }
  if (!Require(change.kind != Change::Kind::kUnknown, Rule::kOutcome, *reply, reply->result(index),
               "%s reports other bytes than it was asked for", name)) {
    return 0;
  }
  if (const auto* write = operation.if_write();
      write != nullptr &&
      !Require(
          write->data.empty() || !change.data.empty(), Rule::kOutcome, *reply, reply->result(index),
          "WRITE succeeds with no byte written, so a client gets nowhere (RFC 5661 §18.32.3)")) {
    return 0;
  }
  if (change.kind == Change::Kind::kCopy) {
    change.kind = Change::Kind::kData;
    change.data = copied.first(change.range.length);
  }
  if (change.verifier && file.unstable && file.unstable != change.verifier) {
    WritesWereLost(file);
    return 0;
  }
  const bool differs = Apply(change, file);
  if (!JudgeSize(*reply, index + 1, file, ("after " + name + " ").c_str())) return 0;
  if (const std::optional<uint64_t> before = ChangeIn(*reply, index - 1); differs && before) {
    Require(ChangeIn(*reply, index + 1) != before, Rule::kChange, *reply, reply->result(index + 1),
            "GETATTR: the change attribute is still %d, after %s changed the file", *before, name);
  }
  return change.range.length;
}

bool Round::Apply(const Change& change, Node& file) {
  const uint64_t size = change.SizeAfter(file.size);
  const bool puts = change.kind != Change::Kind::kSpace;
  const bool differs = std::exchange(file.size, size) != size ||
                       (puts && file.bytes.Compare(change.range, change.data.data()).first);
  if (change.kind == Change::Kind::kData) {
    file.bytes.Put(change.range.offset, change.data);
  } else if (puts) {
    file.bytes.PutZeros(change.range);
  }
  file.touched.push_back(change.kind == Change::Kind::kSize ? FileRange{size, 0} : change.range);
  if (change.is_unstable) file.unstable = change.verifier;
  return differs;
}

bool Round::JudgeSize(const Reply& reply, size_t getattr, Node& file, const char* after) {
  const Attributes values = reply.attributes(getattr);
  const OpResult& result = reply.result(getattr);
  if (!Require(values.if_size() != nullptr && values.if_change() != nullptr, Rule::kOutcome, reply,
               result, "GETATTR lacks the size or the change attribute (RFC 5661 §5.6)")) {
    return false;
  }
  const uint64_t size = *values.if_size();
  const uint64_t* const used = values.if_space_used();
  setting_.keeps_holes |=
      used != nullptr && *used != 0 && size > *used && size - *used > kTellingHole;
  if (size != file.size) {
    // A second look lets a capture of this traffic prove it too.
    Ask({NfsArgop4::Putfh({file.handle}), GetModelledAttributes()});
    if (IsExcusedByLoss(file)) return false;
  }
  return Require(size == file.size, Rule::kSize, reply, result,
                 "GETATTR: the size is %d, but %sit should be %d", size, after, file.size);
}

bool Round::Commit(Node& file) {
  const std::optional<Reply> reply = Ask({NfsArgop4::Putfh({file.handle}), NfsArgop4::Commit({})});
  if (!Succeeded(reply)) return true;
  const std::optional<Verifier4> written = std::exchange(file.unstable, std::nullopt);
  return !written || written == reply->last().value.if_commit()->if_resok4()->writeverf;
}

bool Round::IsExcusedByLoss(Node& file) {
  if (!file.unstable || Commit(file)) return false;
  WritesWereLost(file);
  return true;
}

// A server may lose writes once, if it says so. A client would write again, so this does, until the
// rules of recorded traffic can tell whether that would ever end.
void Round::WritesWereLost(Node& file) {
  const uint64_t faults = findings_.broken(Rule::kVerifier);
  const int client = file.opens[client_] ? client_ : 1 - client_;
  const Write4Args write = {file.opens[client].value_or(Stateid4()), 0, StableHow4::kUnstable, "x"};
  client_ = client;
  for (int tries = 0; tries <= VerifierTrail::kMaxFailedCommits; ++tries) {
    Ask({NfsArgop4::Putfh({file.handle}), NfsArgop4::Write(write)});
    Ask({NfsArgop4::Putfh({file.handle}), NfsArgop4::Commit({})});
  }
  if (is_running()) log_.back() += "; the verifier differs, so write and commit again";
  if (is_running() && findings_.broken(Rule::kVerifier) != faults) end_ = End::kFault;
  Stop({ClientError::Kind::kUncertain, "the server's verifier says that it has lost writes"});
}

// The rules of recorded traffic hold the read to the size that the GETATTRs give.
std::optional<uint64_t> Round::Read(Node& file, const NfsArgop4& operation) {
  const bool seeks = operation.argop() == NfsOpnum4::kSeek;
  const NfsArgop4 putfh = NfsArgop4::Putfh({file.handle});
  const std::optional<Reply> reply =
      Ask({putfh, GetModelledAttributes(), operation, GetModelledAttributes()});
  const bool finds_nothing = reply && seeks && reply->status() == Nfsstat4::kNxio &&
                             reply->last_opcode() == NfsOpnum4::kSeek;
  if (finds_nothing) Ask({putfh, GetModelledAttributes()});
  if ((!finds_nothing && !Succeeded(reply)) || !JudgeSize(*reply, 1, file, "")) return std::nullopt;
  const Claim claim = *Claim::Of(operation, reply->result(2));
  const KnownBytes::Comparison comparison = file.bytes.Compare(claim, file.size);
  if (const auto& difference = comparison.first) {
    if (!IsExcusedByLoss(file))
      Break(claim.WrongByte(difference->given, difference->Text()), *reply);
    return std::nullopt;
  }
  if (comparison.has_known_bytes) findings_.Pass(Rule::kReadBack);
  // They cannot do that if the change attribute moves by itself.
  if (reply->ok() && !seeks && ChangeIn(*reply, 1) != ChangeIn(*reply, 3)) {
    if (const std::optional<Fault> fault = claim.AgainstSize(file.size)) Break(*fault, *reply);
  }
  if (claim.eof() || claim.end() <= claim.offset()) return std::nullopt;
  return claim.end();
}

void Round::ReadRange(Node& file, FileRange range, bool plus) {
  constexpr int kMaxCalls = 4096;
  if (plus && !HasMinorVersion2(NfsOpnum4::kReadPlus)) return;
  std::optional<uint64_t> at = range.offset;
  for (int calls = 0; at && *at < range.end() && calls < kMaxCalls; ++calls) {
    const Stateid4& stateid = *file.opens[client_];
    const auto count = static_cast<uint32_t>(std::min(range.end() - *at, setting_.max_read));
    at = Read(file, plus ? NfsArgop4::ReadPlus({stateid, *at, count})
                         : NfsArgop4::Read({stateid, *at, count}));
  }
}

// Reads around all that was ever changed, and where an offset that lost its upper bits would lead.
void Round::ReadBack(Node& file) {
  constexpr uint64_t kMargin = 64 << 10;
  std::vector<FileRange> ranges = {{0, kMargin}};
  for (const FileRange range : file.touched) {
    const uint64_t start = range.offset - std::min(range.offset, kMargin);
    ranges.push_back({start, range.end() + kMargin - start});
    if (range.offset >= kFarOffset) ranges.push_back({0, range.length + kMargin});
  }
  std::ranges::sort(ranges, {}, &FileRange::offset);
  std::vector<FileRange> merged;
  for (const FileRange range : ranges) {
    if (merged.empty() || range.offset > merged.back().end()) merged.push_back({range.offset, 0});
    merged.back().length = std::max(merged.back().end(), range.end()) - merged.back().offset;
  }
  for (const FileRange range : merged) {
    if (range.offset > file.size) return;
    ReadRange(file, range, /*plus=*/false);
    ReadRange(file, range, /*plus=*/true);
  }
}

}  // namespace nfsxdr::check
