#include "nfsxdr/check/writes/write_history.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "absl/strings/str_format.h"
#include "nfsxdr/nfs4/attributes.h"

namespace nfsxdr::check {
namespace {

constexpr char kDataServers[] = "reads and writes where pNFS clients may write past the server";

std::optional<uint64_t> ValueAt(const uint64_t* value) {
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

// Whether it may move its file's change attribute, though it leaves bytes and size alone.
bool Touches(NfsOpnum4 opcode) {
  constexpr NfsOpnum4 kTouching[] = {NfsOpnum4::kCommit, NfsOpnum4::kDelegreturn,
                                     NfsOpnum4::kRemovexattr, NfsOpnum4::kSetattr,
                                     NfsOpnum4::kSetxattr};
  return std::ranges::count(kTouching, opcode) != 0;
}

}  // namespace

WriteHistory::File* WriteHistory::Find(const FileKey& key) {
  if (key.id.empty() || key.is_path) return nullptr;
  const size_t space = key.id.find(' ');
  const std::string handle = key.id.substr(0, space + 1);
  if (files_.size() == kMaxFiles && !files_.contains(handle)) {
    files_.clear();
    memory_ = 0;
    settled_ = clock_;
  }
  File& file = files_[handle];
  if (file.handle.empty() || key.id.compare(space, std::string::npos, file.server) != 0) {
    Forget(file);
    // If it is another server after all, its GETATTRs witness nothing.
    suspicions_.Changed(handle, {0, UINT64_MAX, UINT64_MAX});
    file.handle = handle;
    file.server = key.id.substr(space);
    file.verifiers = {};
  }
  if (std::exchange(file.misses_seen, misses_) != misses_) {
    Forget(file);
    file.verifiers.ForgetSize();
  }
  return &file;
}

void WriteHistory::Forget(File& file) {
  memory_ -= file.content.bytes.memory();
  file.content = {};
}

const char* WriteHistory::ObstacleFor(const File& file) const {
  if (has_data_servers_) return kDataServers;
  if (file.changes_by_itself) return "reads and writes of a file that an asynchronous copy changes";
  if (file.is_delegated) return "reads and writes of a file under a write delegation";
  return nullptr;
}

bool WriteHistory::IsCalm(const File& file, const Moment& when, FileRange range) const {
  const size_t hash = std::hash<std::string>()(file.handle);
  return when.sent >= settled_ && std::ranges::none_of(recent_, [&](const Recent& other) {
           return other.handle_hash == hash && !other.when.Precedes(when) &&
                  other.range.offset < range.end() && range.offset < other.range.end();
         });
}

// A call that is never answered comes late, and may have run at any time until then.
void WriteHistory::MissChange(Moment when) {
  settled_ = touched_ = clock_ = when.answered = std::max(clock_, when.answered);
  ++misses_;
  suspicions_.Changed("", when);
}

// With no change attribute to go by, nothing says how long before.
void WriteHistory::MissCalls(Moment when) {
  if (trusts_traffic()) when.sent = 0;
  MissChange(when);
}

void WriteHistory::Note(const NfsArgop4& operation, const FileKey& file, const FileKey& saved,
                        Occasion occasion) {
  const OpResult* const result = occasion.result;
  clock_ = std::max(clock_, occasion.when.answered);
  if (result == nullptr) occasion.when.answered = clock_;
  if (EffectOf(operation.argop(), &operation) == Effect::kOnNames) touched_ = clock_;
  if (Touches(operation.argop())) {
    File* const known = Find(file);
    (known != nullptr ? known->touched : touched_) = clock_;
  }
  if (result != nullptr) NoteSigns(operation, file, *result);
  if (const std::optional<Change> change = Change::Of(operation, result)) {
    return Changed(file, saved, *change, occasion);
  }
  if (result == nullptr) return;
  if (const auto* got = result->value.if_getattr(); got != nullptr && result->ok()) {
    Told(file, got->if_resok4()->obj_attributes, occasion);
  } else if (const auto* commit = operation.if_commit(); commit != nullptr && !has_data_servers_) {
    if (File* known = Find(file)) {
      Heed(known->verifiers.Committed(*commit, restarts_, occasion), *known);
    }
  }
}

// What the traffic shows of restarts, of data servers and of delegations.
void WriteHistory::NoteSigns(const NfsArgop4& operation, const FileKey& key,
                             const OpResult& result) {
  if (!result.ok()) return;
  const auto* layout = operation.if_layoutget();
  const auto* client = result.value.if_exchange_id();
  if ((layout != nullptr && layout->iomode != Layoutiomode4::kRead) ||
      operation.argop() == NfsOpnum4::kLayoutcommit ||
      (client != nullptr && !trusts_traffic() &&
       (client->if_resok4()->flags & kExchgid4FlagUsePnfsDs) != 0)) {
    FoundDataServers();
  }
  const auto* open = operation.if_open();
  if (open != nullptr && open->claim.claim() == OpenClaimType4::kPrevious) ++restarts_;
  const bool is_granted =
      open != nullptr && result.value.if_open()->if_resok4()->delegation.if_write() != nullptr;
  if (!is_granted && operation.argop() != NfsOpnum4::kDelegreturn) return;
  // Its holder keeps the change attribute and the size for the server.
  if (File* file = Find(key)) file->is_delegated = is_granted && !trusts_traffic();
}

// They may have been in use since before the traffic starts.
void WriteHistory::FoundDataServers() {
  if (!std::exchange(has_data_servers_, true)) suspicions_.Changed("", {0, 0, UINT64_MAX});
}

void WriteHistory::Heed(VerifierTrail::News news, File& file) {
  if (news == VerifierTrail::News::kCommitted) suspicions_.Committed(file.handle);
  if (news != VerifierTrail::News::kMayBeLost) return;
  suspicions_.WritesMayBeLost(file.handle);
  Forget(file);
}

// Nothing unless the source's bytes are known, and this COMPOUND has shown that they still hold.
std::optional<std::vector<std::byte>> WriteHistory::BytesToCopy(const FileKey& source,
                                                                const Change& change,
                                                                const Moment& when) {
  const File* const file = Find(source);
  if (file == nullptr || change.range.length > kMaxCopy || ObstacleFor(*file) != nullptr ||
      file->verifiers.has_unstable_writes() || !IsCalm(*file, when) ||
      (!trusts_traffic() && file->content.tied_serial != when.serial)) {
    return std::nullopt;
  }
  return file->content.bytes.Get({change.source_offset, change.range.length},
                                 file->content.proof_version);
}

void WriteHistory::Changed(const FileKey& key, const FileKey& saved, Change change,
                           const Occasion& occasion) {
  const Moment& when = occasion.when;
  const std::optional<std::vector<std::byte>> copied =
      change.kind == Change::Kind::kCopy ? BytesToCopy(saved, change, when) : std::nullopt;
  if (copied) {
    change.kind = Change::Kind::kData;
    change.data = *copied;
  }
  File* const file = Find(key);
  if (file == nullptr) {
    findings_.Skip("changes to a file whose handle the traffic does not show");
    return MissChange(when);
  }
  suspicions_.Changed(file->handle, when);
  // What looked like a stranger's change may have been this one, while it was in flight.
  if (file->found_shared && !file->found_shared->Precedes(when)) {
    file->found_shared.reset();
    suspicions_.SetShared(file->handle, false);
  }
  file->changes_by_itself |= change.goes_on;
  if (!has_data_servers_) {
    const std::optional<Sight>& sight = file->content.sight;
    const auto before = sight ? std::optional(sight->change) : std::nullopt;
    Heed(file->verifiers.Changed(change, before, restarts_, occasion), *file);
  }
  if (const char* obstacle = ObstacleFor(*file)) {
    findings_.Skip(obstacle);
    Forget(*file);
  } else if (writers_ != Writers::kModelled) {
    memory_ -= file->content.bytes.memory();
    Apply(change, *file, occasion);
    memory_ += file->content.bytes.memory();
  }
  file->last_change = when;
  file->last_opcode = change.opcode;
  recent_.push_back({std::hash<std::string>()(file->handle), change.range, when});
  if (recent_.size() > kMaxRecent) {
    settled_ = std::max(settled_, recent_.front().when.answered);
    recent_.pop_front();
  }
  if (file->content.bytes.runs() > kMaxRuns) Forget(*file);
  if (memory_ <= kMaxMemory) return;
  for (auto& [handle, other] : files_) Forget(other);
}

void WriteHistory::Apply(const Change& change, File& file, const Occasion& occasion) {
  using Kind = Change::Kind;
  const Moment& when = occasion.when;
  Content& known = file.content;
  const uint64_t version = ++file.version;

  // Writing the bytes that are there already need not move the change attribute.
  const bool has_size = known.least_size == known.most_size;
  known.move.reset();
  if (known.sight && known.sight->when.Precedes(when) && change.kind != Kind::kUnknown &&
      ((has_size && change.SizeAfter(known.least_size) != known.least_size) ||
       ((change.kind == Kind::kData || change.kind == Kind::kZeros) &&
        known.bytes.Compare(change.range, change.data.data(), known.proof_version).first))) {
    known.move = {known.sight->change, occasion.link};
  }
  known.sight.reset();

  const bool is_tied = trusts_traffic() || known.tied_serial == when.serial;
  known.tied_serial = when.serial;
  const bool is_calm = IsCalm(file, when);
  if (!trusts_traffic() && (!is_tied || !is_calm)) {
    known.proof_version = version;
    known.proof_since = when.sent;
  }
  const bool is_sure = change.kind != Kind::kUnknown && IsCalm(file, when, change.range);
  if (!is_tied || !is_calm || !is_sure) {
    known.least_size = 0;
    known.most_size = UINT64_MAX;
  }
  known.size_is_news = is_sure;
  if (!is_sure) return known.bytes.Forget(change.range);

  // What the file grows by is zeros, unless it is written.
  const uint64_t size = change.SizeAfter(known.least_size);
  if (size > known.most_size)
    known.bytes.PutZeros({known.most_size, size - known.most_size}, version);
  known.least_size = size;
  known.most_size = change.SizeAfter(known.most_size);
  if (change.kind == Kind::kData) {
    known.bytes.Put(change.range.offset, change.data, version);
  } else if (change.kind == Kind::kZeros) {
    known.bytes.PutZeros(change.range, version);
  } else if (change.kind != Kind::kSpace) {
    known.bytes.Forget(change.range);
  }
}

void WriteHistory::Told(const FileKey& key, const Fattr4& attributes, const Occasion& occasion) {
  const Moment& when = occasion.when;
  Attributes values;
  if (writers_ == Writers::kModelled || !DecodeAttributes(attributes, values).ok()) return;
  const auto* layout_types = values.if_fs_layout_types();
  if (layout_types != nullptr && !layout_types->empty() && !trusts_traffic()) FoundDataServers();
  const std::optional<uint64_t> size = ValueAt(values.if_size());
  const std::optional<uint64_t> change = ValueAt(values.if_change());
  File* const file = size || change ? Find(key) : nullptr;
  if (file == nullptr || ObstacleFor(*file) != nullptr) return;
  if (file->last_change && !file->last_change->Precedes(when)) return;
  Content& known = file->content;
  const bool is_calm = IsCalm(*file, when);

  if (change && known.move && known.move->link == occasion.link) {
    occasion.card->Require(*change != known.move->change_before, Rule::kChange,
                           occasion.result->body_at(),
                           "GETATTR: the change attribute is still %d, after %s changed the file",
                           *change, NameOf(file->last_opcode));
  }
  if (change) known.move.reset();
  if (size && is_calm) file->verifiers.Told(*size, change, occasion);

  const bool has_moved = change && known.sight && known.sight->change != *change;
  if (change) suspicions_.Told(file->handle, *change, has_moved && !trusts_traffic(), when);
  if (has_moved && !trusts_traffic()) {
    if (is_calm && ShowsStranger(*file, size, *change, when)) {
      file->found_shared = when;
      suspicions_.SetShared(file->handle, true);
    }
    Forget(*file);
  }
  if (size) JudgeSize(*size, change, *file, occasion);
  if (!change) return;
  if (!known.sight && known.tied_serial != when.serial && !trusts_traffic()) {
    known.proof_version = file->version + 1;
    known.proof_since = when.sent;
  }
  known.sight = {*change, when, is_calm};
  last_change_told_ = *change;
  known.tied_serial = when.serial;
}

// For a change attribute that has moved since the file's last sight.
bool WriteHistory::ShowsStranger(const File& file, std::optional<uint64_t> size, uint64_t change,
                                 const Moment& when) const {
  const Content& known = file.content;
  if (!known.sight->was_calm || !known.sight->when.Precedes(when)) return false;
  if (size && (*size < known.least_size || *size > known.most_size)) return true;
  // Some servers have one change attribute for all files.
  return std::max(file.touched, touched_) <= known.sight->when.sent && change != last_change_told_;
}

void WriteHistory::JudgeSize(uint64_t size, std::optional<uint64_t> change, File& file,
                             const Occasion& occasion) {
  Content& known = file.content;
  const bool is_calm = IsCalm(file, occasion.when);
  const bool is_same_call = file.last_change && file.last_change->serial == occasion.when.serial;
  const bool fits = size >= known.least_size && size <= known.most_size;
  if (std::exchange(known.size_is_news, false) && (is_same_call || (is_calm && trusts_traffic()))) {
    if (fits) {
      findings_.Pass(Rule::kSize);
    } else {
      const uint64_t bound = std::clamp(size, known.least_size, known.most_size);
      const char* const side = size < bound ? "at least " : "at most ";
      Suspect({Rule::kSize, occasion.result->body_at(),
               absl::StrFormat("GETATTR: the size is %d, but after %s it should be %s%d", size,
                               NameOf(file.last_opcode),
                               known.least_size == known.most_size ? "" : side, bound)},
              file, /*has_proof=*/true, change, occasion);
    }
  } else if (!fits && is_calm && !known.sight && !trusts_traffic()) {
    Forget(file);  // someone else has been at it
  }
  if (is_calm) known.least_size = known.most_size = size;
}

void WriteHistory::Claimed(const FileKey& key, const Claim& claim, const Occasion& occasion) {
  if (writers_ == Writers::kModelled) return;
  const File* const file = Find(key);
  if (file == nullptr || !file->last_change) return;
  if (const char* obstacle = ObstacleFor(*file)) return findings_.Skip(obstacle);
  const Content& known = file->content;
  // Only with the size does a SEEK that finds nothing say where the zeros are.
  const uint64_t size = known.least_size == known.most_size ? known.least_size : 0;
  const KnownBytes::Comparison all =
      IsCalm(*file, occasion.when) ? known.bytes.Compare(claim, size) : KnownBytes::Comparison();
  if (!all.has_known_bytes) {
    if (claim.is_seek() || claim.end() == claim.offset()) return;
    return findings_.Skip(
        "reads of a written file: beside a change, or of bytes that are unknown or forgotten");
  }
  if (!all.first) return findings_.Pass(Rule::kReadBack);
  const auto proved = known.sight || trusts_traffic()
                          ? known.bytes.Compare(claim, size, known.proof_version).first
                          : std::nullopt;
  const KnownBytes::Difference& difference = proved ? *proved : *all.first;
  Suspect(claim.WrongByte(difference.given, difference.Text()), *file, proved.has_value(),
          known.sight ? std::optional(known.sight->change) : std::nullopt, occasion);
}

void WriteHistory::Suspect(const Fault& fault, const File& file, bool has_proof,
                           std::optional<uint64_t> change, const Occasion& occasion) {
  // Within one call the server has had no time to lose a write.
  const bool is_same_call = file.last_change->serial == occasion.when.serial;
  suspicions_.Add({.finding = occasion.card->Locate(fault),
                   .file = file.handle,
                   .since = has_proof ? file.content.proof_since : 0,
                   .last = occasion.when,
                   .change = has_proof ? change : std::nullopt,
                   .is_witnessed = trusts_traffic(),
                   .awaits_commit = file.verifiers.has_unstable_writes() &&
                                    !(fault.rule == Rule::kSize && is_same_call),
                   .file_is_shared = file.found_shared.has_value()});
}

}  // namespace nfsxdr::check
