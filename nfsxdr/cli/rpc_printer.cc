#include "nfsxdr/cli/rpc_printer.h"

#include <optional>
#include <vector>

#include "absl/time/time.h"
#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/proto/rpc.h"
#include "nfsxdr/schema/internal/procedures.h"
#include "nfsxdr/schema/schema.h"

namespace nfsxdr::cli {
namespace {

using internal::ByteSpan;
using internal::Visitor;
using internal::WalkResult;
using schema::FindType;
using schema::Type;

// What follows the headers of a call and of its reply. Null types mean bytes of unknown form.
struct Procedure {
  const Type* arguments = nullptr;
  const Type* results = nullptr;
  bool has_checksum = false;  // RPCSEC_GSS with integrity.
};

Procedure ProcedureOf(const CallBody& call, bool from_server) {
  // A client chooses its callback program's number. RFC 5661 gave its version as 4; it is 1.
  const bool is_callback = call.prog != kNfs4Program &&
                           (from_server || call.prog >= kNfs4Callback) &&
                           (call.vers == kNfsCb || call.vers == kNfsV4);
  bool has_checksum = false;
  if (call.cred.flavor == AuthFlavor::kRpcsecGss) {
    RpcGssCredT credential;
    if (!Decoder(call.cred.body).Get(credential)) return {};
    const RpcGssServiceT service = credential.if_vers_1()->service;
    if (service == RpcGssServiceT::kPrivacy) return {};
    has_checksum = service == RpcGssServiceT::kIntegrity;
  }
  for (const internal::Procedure& known : internal::Procedures()) {
    if (known.program == (is_callback ? kNfs4Callback : call.prog) &&
        known.version == (is_callback ? kNfsCb : call.vers) && known.number == call.proc) {
      return {known.arguments, known.results, has_checksum};
    }
  }
  return {};
}

// Without the call, results are shown as whatever they decode as in full.
Procedure GuessProcedure(internal::ByteSpan message, size_t start) {
  for (const char* name : {"COMPOUND4res", "CB_COMPOUND4res"}) {
    Visitor silent;
    if (!WalkAll(*FindType(name), {}, message, start, silent).error) {
      return {.results = FindType(name)};
    }
  }
  return {};
}

WalkResult PrintBody(const Type* type, bool has_checksum, internal::ByteSpan message, size_t start,
                     Visitor& visitor) {
  if (type == nullptr) {
    if (start < message.size())
      visitor.Opaque(internal::kUndecoded, false, message.subspan(start), {});
    return {};
  }
  if (!has_checksum) return WalkAll(*type, type->name, message, start, visitor);
  // RFC 2203 section 5.3.2.2, with its first opaque opened up.
  const Type* word = FindType("count4");
  const schema::Field fields[] = {
      {"length", word}, {"seq_num", word}, {type->name, type}, {"checksum", FindType("attrlist4")}};
  Type wrapper;
  wrapper.fields = fields;
  return WalkAll(wrapper, "rpc_gss_integ_data", message, start, visitor);
}

// A call sets `procedure`, for its reply to use.
WalkResult PrintMessage(internal::ByteSpan message, bool from_server,
                        std::optional<Procedure>& procedure, Visitor& visitor) {
  static const Type& header_type = *FindType("rpc_msg");
  WalkResult head = WalkPrefix(header_type, "rpc_msg", message, 0, visitor);
  // A verifier has its credential's flavour but not its form: under RPCSEC_GSS it is a checksum.
  std::erase_if(head.warnings, [](const internal::WalkFault& warning) {
    return warning.path.find("verf.body") != std::string::npos;
  });
  RpcMsg header;
  if (head.error || !Decoder(message).Get(header)) return head;

  const Type* type = nullptr;
  if (const CallBody* call = header.body.if_cbody()) {
    procedure = ProcedureOf(*call, from_server);
    type = procedure->arguments;
  } else {
    if (!procedure) procedure = GuessProcedure(message, head.end);
    const AcceptedReply* accepted = header.body.if_rbody()->if_areply();
    if (accepted != nullptr && accepted->reply_data.stat() == AcceptStat::kSuccess) {
      type = procedure->results;
    }
  }
  WalkResult body = PrintBody(type, procedure->has_checksum, message, head.end, visitor);
  body.warnings.insert(body.warnings.begin(), head.warnings.begin(), head.warnings.end());
  return body;
}

void PrintText(std::string_view name, std::string_view text, Visitor& visitor) {
  visitor.Opaque(name, true, internal::AsBytes(text), {});
}

// As RFC 3339 has it, in UTC.
std::string TimeText(capture::PacketTime time) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E9SZ",
                          absl::FromUnixNanos(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

void PrintPlace(const capture::Place& place, Visitor& visitor) {
  static const Type& small = *FindType("count4");
  static const Type& large = *FindType("offset4");
  visitor.Number("stream", small, place.stream + 1);
  visitor.Number("offset", large, place.offset);
  const capture::Connection& connection = *place.connection;
  if (connection.kind == capture::Connection::Kind::kSaved) return;
  visitor.Number("packet", small, place.packet);
  PrintText("time", TimeText(place.time), visitor);
  visitor.BeginObject("connection", false);
  visitor.Number("number", small, connection.number);
  PrintText("transport", connection.kind == capture::Connection::Kind::kTcp ? "tcp" : "udp",
            visitor);
  PrintText("client", connection.ends[0], visitor);
  PrintText("server", connection.ends[1], visitor);
  if (!connection.network.empty()) PrintText("network", connection.network, visitor);
  visitor.EndObject();
}

// The walk blames the message for what is the fault of its damage.
void BlameDamage(const capture::Message& message, WalkResult& result) {
  if (message.damage == capture::Damage::kNone ||
      (message.damage == capture::Damage::kDoubtful && !result.error)) {
    return;
  }
  if (!result.error || message.damage == capture::Damage::kOverlapped) {
    result.error = {message.bytes().size(), "", ""};
  }
  std::string& cause = result.error->cause;
  if (message.damage != capture::Damage::kStreamEnds &&
      message.damage != capture::Damage::kDoubtful)
    cause.clear();
  cause.append(cause.empty() ? "" : "; ").append(message.DamageText());
}

WalkResult PrintRecord(const capture::Message& message, std::string_view name,
                       std::optional<Procedure>& procedure, Visitor& visitor) {
  visitor.BeginObject(name, false);
  PrintPlace(message.place, visitor);
  if (message.repeats && message.place.packet != 0) {
    visitor.Number("retransmitted", {.kind = schema::Kind::kBool}, 1);
  }
  if (message.damage != capture::Damage::kNone) PrintText("damage", message.DamageText(), visitor);
  WalkResult result = PrintMessage(message.bytes(), message.place.stream == 1, procedure, visitor);
  visitor.EndObject();

  BlameDamage(message, result);
  if (result.error) result.error->offset = message.StreamOffset(result.error->offset);
  for (internal::WalkFault& warning : result.warnings) {
    warning.offset = message.StreamOffset(warning.offset);
  }
  return result;
}

}  // namespace

void PrintExchange(const capture::Exchange& exchange, Visitor& visitor,
                   absl::FunctionRef<void(const capture::Place&, const WalkResult&)> report) {
  std::optional<Procedure> procedure;
  visitor.BeginObject({}, true);
  if (exchange.call) {
    report(exchange.call->place, PrintRecord(*exchange.call, "call", procedure, visitor));
  }
  if (exchange.reply) {
    if (RpcMsg header; Decoder(exchange.earlier_call).Get(header) && header.body.if_cbody()) {
      procedure = ProcedureOf(*header.body.if_cbody(), exchange.reply->place.stream == 0);
    }
    report(exchange.reply->place, PrintRecord(*exchange.reply, "reply", procedure, visitor));
  }
  visitor.EndObject();
}

}  // namespace nfsxdr::cli
