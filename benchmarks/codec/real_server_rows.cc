// Linux's traffic through a real server: the session layer, with GETATTR, READDIR and reads built
// as the manual teaches.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "benchmarks/codec/linux_traffic.h"
#include "benchmarks/codec/real_server.h"
#include "benchmarks/codec/rows.h"
#include "benchmarks/support/comparison.h"
#include "benchmarks/support/paged.h"

namespace nfsxdr::bench {
namespace {

bool NeedsDirectory(const NfsArgop4& operation) {
  using enum NfsOpnum4;
  const NfsOpnum4 opcode = operation.argop();
  if (opcode == kOpen) return operation.if_open()->claim.claim() == OpenClaimType4::kNull;
  return opcode == kLookup || opcode == kReaddir || opcode == kCreate || opcode == kRemove ||
         opcode == kRename || opcode == kLink;
}

// Works out from a call and its recorded results what its storage held.
Findings FindingsOf(const std::vector<NfsArgop4>& operations,
                    const std::vector<NfsResop4>& results) {
  Findings findings;
  findings.results = results.data();
  for (size_t index = 0; index < results.size(); ++index) {
    const NfsArgop4& operation = operations[index];
    if (operation.if_putfh() != nullptr) findings.types.push_back(NfsFtype4::kReg);
    if (NeedsDirectory(operation) && !findings.types.empty())
      findings.types.back() = NfsFtype4::kDir;
    if (operation.if_rename() != nullptr) findings.types.front() = NfsFtype4::kDir;
    if (operation.argop() == NfsOpnum4::kReadlink) findings.types.back() = NfsFtype4::kLnk;
    if (const Getfh4Res* getfh = results[index].if_getfh())
      findings.named.handle = getfh->if_resok4()->object;
    if (const Readdir4Res* listing = results[index].if_readdir()) {
      for (const Entry4& entry : listing->if_resok4()->reply.entries) {
        Attributes attributes;
        if (DecodeAttributes(entry.attrs, attributes).ok())
          findings.entries.push_back({entry.cookie, entry.name, attributes});
      }
    }
  }
  return findings;
}

class RealReplay {
 public:
  RealReplay() {
    if (!OpenSession()) return;
    for (const LinuxExchange& exchange : traffic_.exchanges()) Add(exchange);
  }

  // Each pass returns the total size of its replies.
  template <bool kFromPages>
  size_t Serve() {
    size_t size = 0;
    for (Call& call : calls_)
      size += Run(call, kFromPages ? call.pages : call.flat) ? reply_.size() : 0;
    return size;
  }
  size_t ServeRecorded() {
    size_t size = 0;
    for (const Call& call : calls_)
      size += ServeWithResults(call.flat.bytes, call.findings.results, reply_) ? reply_.size() : 0;
    return size;
  }

  // Whether every call ends as it did for Linux's server, after as many operations.
  bool EndsAsRecorded() {
    for (Call& call : calls_) {
      for (const Form& form : {call.flat, call.pages}) {
        if (!Run(call, form) ||
            Ending(reply_.bytes().Slice(kRecordMarkSize)) != Ending(call.recorded_reply))
          return false;
      }
    }
    return calls_.size() == kCalls;
  }

  // All but those that set up or end a session.
  static constexpr size_t kCalls = 107;

 private:
  struct Form {
    Bytes bytes;
    std::byte* sequenceid;
  };
  struct Call {
    std::vector<std::byte> memory;
    Paged paged;
    Findings findings;
    Bytes recorded_reply;
    Form flat{};
    Form pages{};
  };

  static std::pair<Nfsstat4, size_t> Ending(const Bytes& reply) {
    Decoder decoder(reply);
    ReplyHeader header;
    Compound4Res compound;
    if (!decoder.Get(header) || !decoder.Get(compound)) return {Nfsstat4::kBadxdr, 0};
    return {compound.status, compound.resarray.size()};
  }

  bool Run(const Call& call, const Form& form) {
    internal::StoreWord(form.sequenceid, ++sequenceid_);
    return server_.Run(form.bytes, call.findings);
  }

  template <class Args, class Res>
  bool Ask(const Args& args, Res& result) {
    InlineXdrBuf<512> call;
    return EncodeCall(call, {}, args).ok() &&
           server_.Run(call.bytes().Slice(kRecordMarkSize), {}) &&
           DecodeReply(reply_.bytes().Slice(kRecordMarkSize), 0, result).ok();
  }

  bool OpenSession() {
    const ChannelAttrs4 channel = {0, 1 << 20, 1 << 20, 4096, 16, 1};
    ExchangeId4Res client;
    CreateSession4Res session;
    if (!Ask(ExchangeId4Args{.clientowner = {.ownerid = "client"}}, client) ||
        !Ask(CreateSession4Args{.clientid = client.if_resok4()->clientid,
                                .sequence = client.if_resok4()->sequenceid,
                                .fore_chan_attrs = channel,
                                .back_chan_attrs = channel},
             session)) {
      return false;
    }
    sessionid_ = session.if_resok4()->sessionid;
    return true;
  }

  // Keeps the call, moved to the first slot of our session.
  void Add(const LinuxExchange& exchange) {
    std::vector<NfsArgop4> operations;
    const Error error = RelayCall(exchange.call, reply_, [&](NfsArgop4& operation) {
      if (Sequence4Args* sequence = operation.if_sequence())
        *sequence = {.sessionid = sessionid_, .cachethis = sequence->cachethis};
      operations.push_back(operation);
    });
    if (!error.ok() || operations[0].if_sequence() == nullptr ||
        operations.back().if_reclaim_complete() != nullptr)
      return;
    const Bytes message = reply_.bytes().Slice(kRecordMarkSize);
    Call& call = calls_.emplace_back(Call{
        CopyOf(message), Paged(message), FindingsOf(operations, exchange.results), exchange.reply});
    const auto at = static_cast<size_t>(std::ranges::search(call.memory, sessionid_).end() -
                                        call.memory.begin());
    call.flat = {call.memory, &call.memory[at]};
    const std::span<const iovec> pages = call.paged.fragments();
    call.pages = {pages, static_cast<std::byte*>(pages[1].iov_base) + (at - Paged::kFirstPart)};
  }

  LinuxTraffic traffic_{"tests/captures/v4.2"};
  std::vector<std::byte> memory_ = std::vector<std::byte>(2 << 20);
  iovec pages_[1] = {{memory_.data(), memory_.size()}};
  InlineXdrBuf<16384, 64> reply_{pages_};
  SessionServer sessions_;
  RealServer server_{sessions_, reply_};
  Sessionid4 sessionid_{};
  uint32_t sequenceid_ = 0;
  std::deque<Call> calls_;
};

template <bool kFromPages>
void AddRealServerRow(const char* work) {
  AddRow(std::string("Linux's traffic, ") + std::to_string(RealReplay::kCalls) + " calls: " + work,
         [](benchmark::State& state) {
           RealReplay replay;
           if (!Require(state, replay.EndsAsRecorded(), "a call ends otherwise than it did"))
             return;
           Compare(state, [&] { return replay.Serve<kFromPages>(); },
                   {kFromPages ? Floor(
                                     "flat input", [&] { return replay.Serve<false>(); }, 1.6)
                               : Floor("recorded results, no sessions",
                                       [&] { return replay.ServeRecorded(); })});
           (void)Require(state, replay.EndsAsRecorded(), "the session was lost");
         });
}

}  // namespace

void AddRealServerRows() {
  AddRealServerRow<false>("a real server, on the session layer");
  AddRealServerRow<true>("a real server, from 4 KiB pages");
}

}  // namespace nfsxdr::bench
