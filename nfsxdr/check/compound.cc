#include "nfsxdr/check/compound.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "nfsxdr/walk/escape.h"
#include "nfsxdr/walk/wire.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::check {
namespace {

std::optional<NfsOpnum4> OpcodeAt(const Body& body, size_t offset) {
  if (body.bytes.size() - offset < 4) return std::nullopt;
  return static_cast<NfsOpnum4>(internal::WordAt(body.bytes, offset));
}

void ParseCall(const Body& call, Compound& compound) {
  Decoder decoder(call.bytes);
  uint32_t count = 0;
  if (!decoder.Get(compound.call_tag) || !decoder.Get(compound.minor_version) ||
      !decoder.Get(count)) {
    return;
  }
  compound.operation_count = count;
  for (NfsArgop4 operation; compound.operations.size() < count;) {
    const size_t start = decoder.offset();
    if (compound.operations.size() == Compound::kMaxOperations || !decoder.Get(operation)) {
      compound.undecoded_operation = OpcodeAt(call, start);
      return;
    }
    compound.operations.push_back(operation);
  }
}

void ParseReply(const Body& reply, Compound& compound) {
  Decoder decoder(reply.bytes);
  compound.reply_at = reply.at;
  if (!decoder.Get(compound.status) || !decoder.Get(compound.reply_tag)) return;
  compound.result_count_at = reply.at + decoder.offset();
  if (!decoder.Get(compound.result_count)) return;
  for (NfsResop4 value; compound.results.size() < compound.result_count;) {
    const size_t start = decoder.offset();
    if (compound.results.size() == Compound::kMaxOperations || !decoder.Get(value)) {
      compound.undecoded_result = OpcodeAt(reply, start);
      return;
    }
    const auto bytes = reply.bytes.first(decoder.offset()).subspan(start + 4);
    compound.results.push_back(
        {value, static_cast<Nfsstat4>(internal::WordAt(bytes, 0)), bytes, reply.at + start + 4});
  }
}

// The arguments that the rules look at.
std::string ArgumentsInShort(const NfsArgop4& operation) {
  using absl::StrFormat;
  if (const auto* read = operation.if_read()) {
    return StrFormat("(offset %d, count %d)", read->offset, read->count);
  }
  if (const auto* read = operation.if_read_plus()) {
    return StrFormat("(offset %d, count %d)", read->offset, read->count);
  }
  if (const auto* write = operation.if_write()) {
    return StrFormat("(offset %d, count %d)", write->offset, write->data.size());
  }
  if (const auto* seek = operation.if_seek()) {
    return StrFormat("(%s from %d)", seek->what == DataContent4::kData ? "data" : "hole",
                     seek->offset);
  }
  if (const auto* get = operation.if_layoutget()) {
    return StrFormat("(offset %d, length %d, minlength %d)", get->offset, get->length,
                     get->minlength);
  }
  if (const auto* list = operation.if_readdir()) return StrFormat("(maxcount %d)", list->maxcount);
  if (const auto* list = operation.if_listxattrs()) {
    return StrFormat("(maxcount %d)", list->maxcount);
  }
  if (const auto* lookup = operation.if_lookup()) {
    return StrFormat("(%s)", internal::QuoteStart(ToString(lookup->objname)));
  }
  const auto* sequence = operation.if_sequence();
  return sequence != nullptr && sequence->cachethis ? "(cachethis)" : "";
}

}  // namespace

Compound Compound::Parse(const Body& call, const Body& reply) {
  Compound compound;
  ParseCall(call, compound);
  ParseReply(reply, compound);
  return compound;
}

size_t Compound::answered() const {
  const auto belongs = [](const NfsArgop4& operation, const OpResult& result) {
    return operation.argop() == result.value.resop();
  };
  return std::ranges::mismatch(operations, results, belongs).in1 - operations.begin();
}

const Sequence4Args* Compound::sequence() const {
  return operations.empty() ? nullptr : operations[0].if_sequence();
}

std::string Compound::Summary() const {
  constexpr size_t kMostShown = 10;
  std::string text;
  const size_t shown = std::min(operations.size(), kMostShown);
  for (const NfsArgop4& operation : std::span(operations).first(shown)) {
    text += (text.empty() ? "" : ", ") + NameOf(operation.argop()) + ArgumentsInShort(operation);
  }
  if (const size_t rest = operation_count.value_or(0) - shown; rest != 0) {
    absl::StrAppendFormat(&text, "%s%d more", text.empty() ? "" : ", and ", rest);
  }
  return text;
}

std::string NameOf(NfsOpnum4 opcode) {
  if (!IsDeclared(opcode)) return absl::StrFormat("operation %d", static_cast<uint32_t>(opcode));
  return std::string(Name(opcode).substr(std::string_view("OP_").size()));
}

std::string NameOf(Nfsstat4 status) {
  if (!IsDeclared(status)) return absl::StrFormat("status %d", static_cast<uint32_t>(status));
  return std::string(Name(status));
}

}  // namespace nfsxdr::check
