#include "tests/check/script.h"

#include "nfsxdr/capture/streams.h"
#include "nfsxdr/check/recording.h"
#include "nfsxdr/walk/wire.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing::script {
namespace {

uint32_t SizeOf(const auto& items) { return static_cast<uint32_t>(items.size()); }

std::string AtOffset(uint64_t offset) { return std::string(16, '\0') + Hyper(offset); }

}  // namespace

std::string Hyper(uint64_t value) {
  return Words({static_cast<uint32_t>(value >> 32), static_cast<uint32_t>(value)});
}

std::string Opaque(const std::string& bytes) {
  return Words({SizeOf(bytes)}) + bytes + std::string(-bytes.size() % 4, '\0');
}

std::string Record(const std::string& message) {
  return Words({0x80000000 | SizeOf(message)}) + message;
}

Op Answered(uint32_t opcode, const std::string& arguments, const std::string& result) {
  return {Words({opcode}) + arguments, Words({opcode}) + result};
}

Op Failed(Op op, uint32_t status) {
  op.result = op.call.substr(0, 4) + Words({status});
  return op;
}

Op Putfh(const std::string& handle) { return Answered(22, Opaque(handle), Words({0})); }

Op Getattr(uint64_t size, uint64_t change) {
  return Answered(9, Words({1, 0x18}), Words({0, 1, 0x18}) + Opaque(Hyper(change) + Hyper(size)));
}

Op Read(uint64_t offset, uint32_t count, bool eof, const std::string& data) {
  return Answered(25, AtOffset(offset) + Words({count}), Words({0, eof}) + Opaque(data));
}

Op ReadPlus(uint64_t offset, uint32_t count, bool eof,
            std::initializer_list<std::string> segments) {
  Op op = Answered(68, AtOffset(offset) + Words({count}), Words({0, eof, SizeOf(segments)}));
  for (const std::string& segment : segments) op.result += segment;
  return op;
}

std::string Data(uint64_t offset, const std::string& bytes) {
  return Words({0}) + Hyper(offset) + Opaque(bytes);
}

std::string Hole(uint64_t offset, uint64_t length) {
  return Words({1}) + Hyper(offset) + Hyper(length);
}

Op Seek(uint64_t offset, bool for_hole, bool eof, uint64_t found) {
  return Answered(69, AtOffset(offset) + Words({for_hole}), Words({0, eof}) + Hyper(found));
}

Op Write(const std::string& data, uint32_t written) {
  return Answered(38, AtOffset(0) + Words({2}) + Opaque(data), Words({0, written, 2, 0, 0}));
}

Op WriteAt(uint64_t offset, const std::string& data, uint64_t verifier) {
  const uint32_t stable = verifier != 0 ? 0 : 2;
  return Answered(38, AtOffset(offset) + Words({stable}) + Opaque(data),
                  Words({0, SizeOf(data), stable}) + Hyper(verifier));
}

Op Commit(uint64_t verifier) { return Answered(5, Words({0, 0, 0}), Words({0}) + Hyper(verifier)); }

Op SetSize(uint64_t size) {
  return Answered(34, std::string(16, '\0') + Words({1, 0x10}) + Opaque(Hyper(size)),
                  Words({0, 1, 0x10}));
}

Op Allocate(uint64_t offset, uint64_t length) {
  return Answered(59, AtOffset(offset) + Hyper(length), Words({0}));
}

Op Deallocate(uint64_t offset, uint64_t length) {
  return Answered(62, AtOffset(offset) + Hyper(length), Words({0}));
}

Op Getfh(const std::string& handle) { return Answered(10, "", Words({0}) + Opaque(handle)); }

Op MakeDirectory(const std::string& name, uint64_t change_before, uint64_t change_after) {
  return Answered(6, Words({2}) + Opaque(name) + Words({0, 0}),
                  Words({0, 0}) + Hyper(change_before) + Hyper(change_after) + Words({0}));
}

Op Sequence(uint32_t id, bool cache, uint32_t slot) {
  const std::string echoed = std::string(16, 's') + Words({id, slot, 1});
  return Answered(53, echoed + Words({cache}), Words({0}) + echoed + Words({1, 0}));
}

Op CreateSession(uint32_t reply_size, uint32_t cached_size) {
  const std::string asked = Words({0, 4096, 2 << 20, 4096, 8, 2, 0});
  return Answered(43, Hyper(1) + Words({1, 0}) + asked + asked + Words({0x40000000, 0}),
                  Words({0}) + std::string(16, 's') +
                      Words({1, 0, 0, 4096, reply_size, cached_size, 8, 2, 0}) + asked);
}

Script& Script::Add(const std::vector<Op>& ops) {
  Op all;
  uint32_t counts[2] = {};
  std::string status = Words({0});
  for (const Op& op : ops) {
    all = {all.call + op.call, all.result + op.result};
    counts[0] += op.call.empty() ? 0 : 1;
    counts[1] += op.result.empty() ? 0 : 1;
    if (!op.result.empty()) status = op.result.substr(4, 4);
  }
  return AddBodies(Opaque(tag) + Words({minor_version, counts[0]}) + all.call,
                   status + Opaque(tag) + Words({counts[1]}) + all.result);
}

Script& Script::AddBodies(const std::string& arguments, const std::string& results) {
  ++xid;
  calls += Record(Words({xid, 0, 2, 100003, version, procedure}) + credential + Words({0, 0}) +
                  arguments);
  replies += Record(Words({xid, 1, 0, 0, 0, 0}) + results);
  return *this;
}

check::Findings Script::Check(const check::LocalCopy* copy, check::Writers writers) const {
  check::Findings findings;
  check::RecordingCheck check(copy, findings, /*is_whole=*/false, writers);
  capture::ReadStreams({"calls", internal::AsBytes(calls), nullptr},
                       {"replies", internal::AsBytes(replies), nullptr}, check)
      .IgnoreError();
  check.Finish();
  return findings;
}

std::string Script::Captured(const std::vector<uint64_t>& packets) const {
  const auto tcp = std::make_shared<capture::Connection>(capture::Connection::Kind::kTcp);
  check::Findings findings;
  check::RecordingCheck check(nullptr, findings);
  auto packet = packets.begin();
  for (capture::Exchange& exchange :
       capture::ListExchanges(internal::AsBytes(calls), internal::AsBytes(replies))) {
    for (auto* message : {&exchange.call, &exchange.reply}) {
      (*message)->place.connection = tcp;
      (*message)->place.packet = *packet++;
      if ((*message)->place.packet == 0) message->reset();
    }
    check.OnExchange(exchange);
  }
  check.Finish();
  return VerdictText(findings);
}

std::string Script::Verdict(const char* file) const {
  if (file == nullptr) return VerdictText(Check());
  const internal::ByteSpan bytes = internal::AsBytes(file);
  const check::LocalCopy copy = {"copy", "--file", bytes.size(), {{0, bytes}}, nullptr};
  return VerdictText(Check(&copy));
}

std::string VerdictText(const check::Findings& findings) {
  std::string names;
  for (const auto& [rule, count] : findings.counts()) {
    if (count.broken != 0) names.append(names.empty() ? "" : " ").append(TextOf(rule).name);
  }
  if (!names.empty()) return names;
  return findings.why_no_verdict().empty() ? "passed" : "none";
}

}  // namespace nfsxdr::testing::script
