#include "nfsxdr/check/compound_rules.h"

#include <algorithm>
#include <optional>
#include <string>

#include "nfsxdr/walk/escape.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::check {
namespace {

using absl::StrFormat;

// A server answers under ILLEGAL for an operation that it does not know, or cannot find in the
// call. Those of minor version 0 and of extensions need not be known to it.
bool Answers(const OpResult& result, const NfsArgop4& operation) {
  return result.value.resop() == operation.argop() ||
         (result.value.resop() == NfsOpnum4::kIllegal && !result.ok());
}

std::optional<Fault> FirstMismatch(const Compound& compound) {
  const auto fault = [](size_t at, std::string what) {
    return Fault{Rule::kResults, at, std::move(what)};
  };
  const std::vector<OpResult>& results = compound.results;
  const uint32_t asked = compound.operation_count.value_or(UINT32_MAX);
  if (results.size() > asked) {
    return fault(compound.result_count_at,
                 StrFormat("%d results answer %d operations", results.size(), asked));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string name = NameOf(results[i].value.resop());
    if (i < compound.operations.size() && !Answers(results[i], compound.operations[i])) {
      return fault(results[i].at - 4, StrFormat("result %d is that of %s, but the operation is %s",
                                                i, name, NameOf(compound.operations[i].argop())));
    }
    if (!results[i].ok() && i + 1 < results.size()) {
      return fault(results[i].at, StrFormat("%s failed with %s, but more results follow", name,
                                            NameOf(results[i].status)));
    }
  }
  if (!results.empty() && compound.status != results.back().status) {
    return fault(compound.reply_at,
                 StrFormat("the COMPOUND's status is %s, but its last result's is %s",
                           NameOf(compound.status), NameOf(results.back().status)));
  }
  if (compound.status == Nfsstat4::kOk && compound.operation_count && results.size() < asked) {
    return fault(compound.result_count_at,
                 StrFormat("nothing failed, but only %d of %d operations have a result",
                           results.size(), asked));
  }
  if (compound.status == Nfsstat4::kMinorVersMismatch && !results.empty()) {
    return fault(compound.result_count_at, "NFS4ERR_MINOR_VERS_MISMATCH comes with results");
  }
  return std::nullopt;
}

std::optional<Fault> BadStatus(Nfsstat4 status, size_t at, uint32_t minor_version) {
  if (!IsDeclared(status)) {
    return Fault{Rule::kStatus, at, NameOf(status) + " is no nfsstat4", "RFC 4506 §4.3"};
  }
  if (status == Nfsstat4::kResource && minor_version != 0) {
    return Fault{Rule::kStatus, at, "NFS4ERR_RESOURCE belongs to minor version 0 only"};
  }
  return std::nullopt;
}

std::optional<Fault> RaisedLimit(const ChannelAttrs4& asked, const ChannelAttrs4& granted,
                                 const char* channel, size_t at) {
  static constexpr std::pair<const char*, Count4 ChannelAttrs4::*> kInWireOrder[] = {
      {"ca_headerpadsize", &ChannelAttrs4::headerpadsize},
      {"ca_maxrequestsize", &ChannelAttrs4::maxrequestsize},
      {"ca_maxresponsesize", &ChannelAttrs4::maxresponsesize},
      {"ca_maxresponsesize_cached", &ChannelAttrs4::maxresponsesize_cached}};
  for (const auto& [name, limit] : kInWireOrder) {
    if (granted.*limit > asked.*limit) {
      return Fault{Rule::kSessionGrant, at,
                   StrFormat("the %s channel's %s is raised from %d to %d", channel, name,
                             asked.*limit, granted.*limit)};
    }
    at += 4;
  }
  return std::nullopt;
}

std::optional<Fault> BadGrant(const CreateSession4Args& asked, const CreateSession4Resok& granted,
                              size_t at) {
  const size_t sequence_at = at + sizeof(Sessionid4);
  if (granted.sequence != asked.sequence) {
    return Fault{
        Rule::kSessionGrant, sequence_at,
        StrFormat("csr_sequence is %d, but csa_sequence is %d", granted.sequence, asked.sequence)};
  }
  const size_t fore_at = sequence_at + 8;
  const size_t back_at =
      fore_at + kMinEncodedSize<ChannelAttrs4> + (granted.fore_chan_attrs.rdma_ird ? 4 : 0);
  const auto fore = RaisedLimit(asked.fore_chan_attrs, granted.fore_chan_attrs, "fore", fore_at);
  return fore ? fore : RaisedLimit(asked.back_chan_attrs, granted.back_chan_attrs, "back", back_at);
}

// `least_entry` is the size of an entry with a name of one letter.
void JudgeListing(const OpResult& result, uint32_t maxcount, bool gets_nowhere, size_t least_entry,
                  const char* rfc, const Scorecard& card) {
  const std::string name = NameOf(result.value.resop());
  if (gets_nowhere && result.body_size() + least_entry > maxcount) {
    card.Require(false, Rule::kMaxcount, result.at,
                 "%s has neither an entry nor eof; none fits a maxcount of %d, and that is "
                 "NFS4ERR_TOOSMALL (%s)",
                 name, maxcount, rfc);
    return;
  }
  card.Require(result.body_size() <= maxcount, Rule::kMaxcount, result.body_at(),
               "the result of %s takes %d bytes, but maxcount is %d (%s)", name, result.body_size(),
               maxcount, rfc);
}

}  // namespace

void JudgeResults(const Compound& compound, const Scorecard& card) {
  card.Record(Rule::kResults, FirstMismatch(compound));
  // A server that ran nothing may not have read the tag, or may refuse the tag itself.
  if (compound.operation_count && !compound.results.empty()) {
    const bool same = compound.reply_tag == compound.call_tag;
    card.Require(same, Rule::kTag, compound.reply_at + 4,
                 "the tag is %s, but should be the call's, %s",
                 same ? "" : internal::QuoteStart(ToString(compound.reply_tag)),
                 same ? "" : internal::QuoteStart(ToString(compound.call_tag)));
  }
  std::optional<Fault> fault;
  for (const OpResult& result : compound.results) {
    if (!fault) fault = BadStatus(result.status, result.at, compound.minor_version);
  }
  if (!fault) fault = BadStatus(compound.status, compound.reply_at, compound.minor_version);
  card.Record(Rule::kStatus, fault);
}

void JudgeOperation(const NfsArgop4& operation, const OpResult& result, const Scorecard& card) {
  if (!result.ok()) return;
  if (const auto* asked = operation.if_sequence()) {
    const Sequence4Resok& got = *result.value.if_sequence()->if_resok4();
    card.Require(got.sessionid == asked->sessionid && got.slotid == asked->slotid &&
                     got.sequenceid == asked->sequenceid,
                 Rule::kSequence, result.body_at(),
                 "the result has slot %d and sequence ID %d%s, but the call has %d and %d",
                 got.slotid, got.sequenceid,
                 got.sessionid == asked->sessionid ? "" : " of another session", asked->slotid,
                 asked->sequenceid);
  }
  if (const auto* asked = operation.if_create_session()) {
    const CreateSession4Resok& got = *result.value.if_create_session()->if_resok4();
    card.Record(Rule::kSessionGrant, BadGrant(*asked, got, result.body_at()));
  }
  if (const auto* asked = operation.if_readdir()) {
    const Dirlist4& got = result.value.if_readdir()->if_resok4()->reply;
    JudgeListing(result, asked->maxcount, got.entries.empty() && !got.eof, 28, "RFC 5661 §18.23.3",
                 card);
  }
  if (const auto* asked = operation.if_listxattrs()) {
    const Listxattrs4Resok& got = *result.value.if_listxattrs()->if_value();
    JudgeListing(result, asked->maxcount, got.names.empty() && !got.eof, 8, "RFC 8276 §8.4.3.3",
                 card);
  }
  if (const auto* asked = operation.if_write()) {
    const Write4Resok& got = *result.value.if_write()->if_resok4();
    const bool stable_enough = got.count == 0 || got.committed >= asked->stable;
    card.Require(got.count <= asked->data.size() && stable_enough, Rule::kWrite, result.body_at(),
                 "%d bytes are written as %s, but the call has %d as %s", got.count,
                 std::string(Name(got.committed)), asked->data.size(),
                 std::string(Name(asked->stable)));
  }
}

}  // namespace nfsxdr::check
