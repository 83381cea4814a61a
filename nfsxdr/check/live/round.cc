#include "nfsxdr/check/live/round.h"

#include <algorithm>
#include <utility>

#include "nfsxdr/check/scorecard.h"

namespace nfsxdr::check {
namespace {

bool IsAmong(Nfsstat4 status, std::initializer_list<Nfsstat4> statuses) {
  return std::ranges::count(statuses, status) != 0;
}

// A server may give these at any time.
bool IsCircumstance(Nfsstat4 status) {
  return IsAmong(status, {Nfsstat4::kAccess, Nfsstat4::kPerm, Nfsstat4::kRofs, Nfsstat4::kNospc,
                          Nfsstat4::kDquot, Nfsstat4::kDelay, Nfsstat4::kGrace, Nfsstat4::kExpired,
                          Nfsstat4::kAdminRevoked, Nfsstat4::kFhexpired, Nfsstat4::kMoved,
                          Nfsstat4::kWrongsec, Nfsstat4::kTooManyOps, Nfsstat4::kRepTooBig,
                          Nfsstat4::kRepTooBigToCache, Nfsstat4::kFileOpen});
}

bool IsNotOffered(Nfsstat4 status) {
  return IsAmong(status, {Nfsstat4::kNotsupp, Nfsstat4::kOpIllegal, Nfsstat4::kAttrnotsupp});
}

}  // namespace

NfsArgop4 GetModelledAttributes() {
  return NfsArgop4::Getattr({{Attr::kType, Attr::kChange, Attr::kSize, Attr::kFileid,
                              Attr::kNumlinks, Attr::kSpaceUsed}});
}

NewAttributes::NewAttributes(std::optional<uint32_t> mode, std::optional<uint64_t> size) {
  Attributes values;
  if (mode) values.set_mode(*mode);
  if (size) values.set_size(*size);
  attributes_ = *MakeFattr4(values, memory_);
}

void Round::Stop(ClientError why) {
  if (!is_running()) return;
  end_ = End::kStopped;
  error_ = std::move(why);
}

void Round::Break(const Fault& fault, const Reply& reply) {
  Scorecard(reply.message, &reply.compound, findings_).Record(fault.rule, fault);
  if (fault.rule != Rule::kChange && is_running()) end_ = End::kFault;
}

std::optional<Reply> Round::Ask(const std::vector<NfsArgop4>& operations) {
  if (setting_.interrupted()) Stop({ClientError::Kind::kCancelled, "interrupted"});
  if (!is_running()) return std::nullopt;
  const uint64_t faults = findings_.broken();
  ClientOr<Reply> reply = setting_.clients.Ask(client_, operations);
  if (setting_.clients.has_lost_session()) {
    Stop({ClientError::Kind::kUncertain, "the server restarted, or dropped a session"});
  } else if (reply.ok()) {
    return *std::move(reply);
  } else if (reply.error().kind == ClientError::Kind::kBadReply && findings_.broken() != faults) {
    end_ = End::kFault;
  } else {
    Stop(reply.error());
  }
  return std::nullopt;
}

bool Round::Succeeded(const std::optional<Reply>& reply, Statuses excuses, const char* what) {
  if (!reply) return false;
  const Nfsstat4 status = reply->status();
  const NfsOpnum4 opcode = reply->last_opcode();
  constexpr NfsOpnum4 kOptional[] = {
      NfsOpnum4::kAllocate,   NfsOpnum4::kClone, NfsOpnum4::kCopy,
      NfsOpnum4::kDeallocate, NfsOpnum4::kLink,  NfsOpnum4::kRename,
      NfsOpnum4::kReadPlus,   NfsOpnum4::kSeek,  NfsOpnum4::kSetattr};
  if (IsNotOffered(status) && std::ranges::count(kOptional, opcode) != 0) {
    findings_.Skip(NameOf(opcode) + ", which the server does not offer");
  } else if (IsAmong(status, excuses)) {
    findings_.Skip(absl::StrFormat("%s, which the server refuses", what));
  } else if (IsCircumstance(status) || IsNotOffered(status)) {
    Stop(ClientError::Of(status).Within(NameOf(opcode)));
  } else {
    return Require(reply->ok(), Rule::kOutcome, *reply, reply->last(),
                   "%s fails with %s, though nothing is in its way", NameOf(opcode),
                   NameOf(status));
  }
  return false;
}

void Round::ExpectRefusal(const std::optional<Reply>& reply, Statuses statuses, const char* why) {
  if (!reply) return;
  if (IsCircumstance(reply->status()) || IsNotOffered(reply->status())) {
    Succeeded(reply);
    return;
  }
  const bool is_lookup = reply->compound.operations[2].argop() == NfsOpnum4::kLookup;
  Require(IsAmong(reply->status(), statuses), is_lookup ? Rule::kEntries : Rule::kOutcome, *reply,
          reply->last(), "%s, and gets %s in place of %s (RFC 5661 §15.1)", why,
          NameOf(reply->status()), NameOf(*statuses.begin()));
}

std::optional<NfsFh4> Round::Begin(const NfsFh4& parent, const std::string& name) {
  Node outside;
  outside.handle = parent;
  Log("make a folder");
  top_ = MakeFolder(outside, name);
  if (!is_running()) return std::nullopt;
  log_.clear();
  return top_->handle;
}

void Round::Take(const Step& step) {
  if (!is_running()) return;
  client_ = step.client;
  if (setting_.folds_case && (step.path.name == "A" || step.source.name == "A")) {
    return findings_.Skip("names that differ only in case, which the server takes for the same");
  }
  switch (step.verb) {
    case Verb::kCreate:
    case Verb::kOpen:
    case Verb::kOpenEmpty:
      Open(step.path, step.verb == Verb::kCreate ? Createmode4::kGuarded : Createmode4::kUnchecked,
           step.verb == Verb::kOpenEmpty);
      return;
    case Verb::kRename:
    case Verb::kLink:
      return RenameOrLink(step);
    case Verb::kRemove:
      return Remove(step.path);
    case Verb::kList:
      if (const NodePtr folder = FolderAt(step.path.folder)) {
        Log("list %s", step.path.folder.empty() ? "the folder" : Path{step.path.folder, ""}.Text());
        JudgeListing(*folder);
      }
      return;
    case Verb::kBadName:
      return TryBadName(step);
    case Verb::kAudit:
      Log("commit, list and read back everything");
      return Audit(top_, "");
    default:
      return TakeDataStep(step);
  }
}

void Round::Audit(const NodePtr& folder, const std::string& name) {
  JudgeListing(*folder);
  for (const auto& [entry, node] : folder->entries) {
    LookUp(*folder, entry);
    if (node->is_folder) {
      Audit(node, entry);
    } else if (is_running() && OpenFileAt({name, entry}) != nullptr) {
      if (node->unstable && !Commit(*node)) WritesWereLost(*node);
      ReadBack(*node);
      if (!is_running()) log_.back() += "; the fault shows in " + Path{name, entry}.Text();
    }
    if (!is_running()) return;
  }
}

// This works after the round has ended too, and a failure shows when the folder is removed.
void Round::CloseFiles() {
  for (const NodePtr& node : nodes_) {
    for (int client = 0; client < RecordedClients::kCount; ++client) {
      const std::optional<Stateid4> open = std::exchange(node->opens[client], std::nullopt);
      if (!open || !setting_.clients.client(client).connected()) continue;
      ClientOr<Reply> reply = setting_.clients.Ask(
          client, {NfsArgop4::Putfh({node->handle}), NfsArgop4::Close({0, *open})});
      if (reply.ok() && is_running()) Succeeded(*std::move(reply));
    }
  }
}

}  // namespace nfsxdr::check
