// RPC-over-RDMA framing: against itself, against what Linux sent, and as tshark reads it.

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/proto/nfs3.h"
#include "nfsxdr/rdma/requester.h"
#include "nfsxdr/rdma/responder.h"
#include "nfsxdr/schema/internal/procedures.h"
#include "nfsxdr/walk/walker.h"
#include "nfsxdr/xdr/text.h"
#include "tests/rdma/roce.h"
#include "tests/support/subprocess.h"
#include "tests/support/tshark.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr uint32_t kXid = 77;
constexpr Room kSendRoom = {.scratch = 4096, .pages = 0, .fragments = 64};

std::string Call3(uint32_t procedure, const auto& args) {
  return Encoded(CallHeader{kXid, kNfs3Program, kNfsV3, procedure}, args);
}
std::string Write3(const std::string& data) {
  return Call3(kNfsproc3Write, Write3Args{.file = "fh", .data = data});
}
std::string Call4(const std::vector<NfsArgop4>& ops) {
  return Encoded(CallHeader{kXid, kNfs4Program, kNfsV4, 1}, Compound4Args{"", 0, ops});
}
std::string Reply4(const std::vector<NfsResop4>& results) {
  return Encoded(ReplyHeader{.xid = kXid}, Compound4Res{{}, "", results});
}
NfsResop4 Read4(const std::string& data) { return NfsResop4::Read(Read4Res::Ok({true, data})); }

// Both sides, and the requester's memory between them. A segment's offset is its address.
class Loop {
 public:
  // A chunk with segments of these lengths.
  RdmaBuffer Offer(const std::vector<uint32_t>& lengths) {
    std::string& memory = memory_.emplace_back();
    for (const uint32_t length : lengths) memory.append(length, '?');
    std::vector<RdmaSegment>& segments = segments_.emplace_back();
    auto address = reinterpret_cast<uintptr_t>(memory.data());
    for (const uint32_t length : lengths) {
      segments.push_back({++handles_, length, std::exchange(address, address + length)});
    }
    return {segments, memory};
  }

  // Each message must arrive as it was sent. Returns the first error, or else the two forms.
  std::string Run(const std::string& call, const std::string& reply,
                  const RdmaRequesterOptions& options = {}) {
    RdmaRequester requester(options);
    DirtyMessage call_send(kSendRoom);
    const auto expose = [&](const Bytes& bytes) {
      const std::span<const std::byte> piece = *bytes.Slice(0, 3001).chunks();
      return RdmaSegment{++handles_, static_cast<uint32_t>(piece.size()),
                         reinterpret_cast<uintptr_t>(piece.data())};
    };
    if (!requester.EncodeCall(call, call_send.encoder, expose)) return ToString(requester.error());
    const std::string& sent = sends.emplace_back(ToString(call_send.buf.bytes()));

    RdmaResponder responder(sent, {.credit = 9});
    std::vector<iovec> fetched;
    for (const RdmaReadSegment& read : responder.reads())
      fetched.push_back({At(read.target), read.target.length});
    iovec pieces[32];
    EXPECT_TRUE(responder.AssembleCall(fetched, pieces) == Bytes(call))
        << ToString(responder.error());
    DirtyMessage reply_send(kSendRoom);
    const auto write = [](const RdmaSegment& to, const Bytes& from) {
      from.CopyTo({At(to), to.length});
    };
    const bool replied = responder.EncodeReply(reply, reply_send.encoder, write);
    EXPECT_NE(responder.EncodeRefusal(reply_send.encoder), replied);

    const std::optional<Bytes> received =
        requester.AssembleReply(sends.emplace_back(ToString(reply_send.buf.bytes())), pieces);
    EXPECT_EQ(requester.reply_header().credit, 9U);
    if (!received) return ToString(responder.error()) + "; " + ToString(requester.error());
    EXPECT_TRUE(*received == reply);
    EXPECT_LE(std::max(sent.size(), sends.back().size()), kDefaultInlineThreshold);
    return FormOf(responder.header()) + ", " + FormOf(requester.reply_header());
  }

  // For example "MSG r40:5000 w5+0".
  static std::string FormOf(const RdmaHeader& header) {
    std::string form(Name(header.body.proc()).substr(5));
    const RdmaChunks& chunks = *header.body.if_chunks();
    for (const RdmaReadSegment& read : chunks.reads) {
      form += " r" + std::to_string(read.position) + ":" + std::to_string(read.target.length);
    }
    const auto add = [&](const char* label, const RdmaSegments& segments) {
      form += label;
      const char* separator = "";
      for (const RdmaSegment& segment : segments)
        form.append(std::exchange(separator, "+")).append(std::to_string(segment.length));
    };
    for (const RdmaWriteChunk& chunk : chunks.writes) add(" w", chunk.segments);
    if (chunks.reply) add(" reply", *chunks.reply);
    return form;
  }

  std::deque<std::string> sends;

 private:
  static std::byte* At(const RdmaSegment& segment) {
    return reinterpret_cast<std::byte*>(segment.offset);  // NOLINT(performance-no-int-to-ptr)
  }

  std::deque<std::string> memory_;
  std::deque<std::vector<RdmaSegment>> segments_;
  uint32_t handles_ = 0;
};

TEST(Rdma, ACallTakesTheShortestFormThatFits) {
  Loop loop;
  const std::string reply = Encoded(ReplyHeader{.xid = kXid});
  EXPECT_EQ(loop.Run(Write3(Pattern(928)), reply), "MSG, MSG");
  EXPECT_EQ(loop.Run(Write3(Pattern(929)), reply), "MSG r68:929, MSG");
  const std::string small = Pattern(5);
  const std::string large = Pattern(5001, 9);
  const auto write = [](const std::string& data) { return NfsArgop4::Write({.data = data}); };
  EXPECT_EQ(loop.Run(Call4({write(small), write(large), write(small)}), reply),
            "MSG r132:3001 r132:2000, MSG");
  EXPECT_EQ(loop.Run(Call4({write(large), write(large)}), reply),
            "NOMSG r0:3001 r0:3001 r0:3001 r0:1129, MSG");
  EXPECT_EQ(loop.Run(Call3(kNfsproc3Symlink, Symlink3Args{.symlink_data = large}), reply),
            "MSG r76:3001 r76:2000, MSG");
  EXPECT_TRUE(loop.Run(Write3(Pattern(16 * 3001 + 1)), reply).find("reads") != std::string::npos);
}

TEST(Rdma, WriteChunksPairWithResultsInOrder) {
  Loop loop;
  const std::string first = Pattern(5);
  const std::string second = Pattern(4001, 3);
  const NfsResop4 failed = NfsResop4::Read(Read4Res(Nfsstat4::kIo));
  const std::string reply = Reply4({Read4(first), Read4(first), Read4(second), failed});
  const RdmaBuffer chunks[] = {
      loop.Offer({8}), {}, loop.Offer({3, 4000, 9}), loop.Offer({8}), loop.Offer({8})};
  EXPECT_EQ(loop.Run(Call4({}), reply, {.write_chunks = chunks}),
            "MSG w8 w w3+4000+9 w8 w8, MSG w5 w w3+3998+0 w0 w0");
  EXPECT_EQ(ToString(chunks[0].memory), first + "???");
  EXPECT_EQ(loop.Run(Call4({}), reply,
                     {.write_chunks = std::span(chunks, 1), .reply_chunk = loop.Offer({55, 5000})}),
            "MSG w8 reply55+5000, NOMSG w5 reply55+4049");
  EXPECT_EQ(loop.Run(Call4({}), Reply4({Read4(first)}), {.reply_chunk = loop.Offer({8})}),
            "MSG reply8, MSG reply0");

  const std::string reply3 =
      Encoded(ReplyHeader{.xid = kXid}, Read3Res::Ok({Fattr3{Ftype3::kReg}, 5, true, first}));
  EXPECT_EQ(
      loop.Run(Call3(kNfsproc3Read, Read3Args{}), reply3, {.write_chunks = std::span(chunks, 1)}),
      "MSG w8, MSG w5");
}

TEST(Rdma, AReplyWithoutRoomIsRefused) {
  Loop loop;
  const std::string data = Pattern(2000);
  const RdmaBuffer chunks[] = {loop.Offer({1999})};
  for (const RdmaRequesterOptions& options :
       {RdmaRequesterOptions{}, {.write_chunks = chunks}, {.reply_chunk = chunks[0]}}) {
    EXPECT_TRUE(loop.Run(Call4({}), Reply4({Read4(data)}), options).find("err") !=
                std::string::npos);
    EXPECT_EQ(loop.sends.back(), Words({kXid, 1, 9, 4, 2}));
    EXPECT_EQ(ToString(chunks[0].memory), std::string(1999, '?'));
  }
}

TEST(RdmaResponder, ChecksTheChunksAgainstTheMessage) {
  const std::string call = Write3("12345");
  const std::string reduced = call.substr(0, 68);
  const auto send = [](uint32_t proc, const std::vector<RdmaReadSegment>& reads,
                       const std::string& rest) {
    return Words({kXid, 1, 1, proc}) + Encoded(RdmaChunks{.reads = reads}) + rest;
  };
  const auto read = [](uint32_t position, uint32_t length) {
    return RdmaReadSegment{position, {1, length, 0}};
  };
  const std::string bad_chunk = Words({kXid, 1, 1, 4, 2});
  const std::string garbage = Words({kXid, 1, 1, 0, 0, 0, 0, kXid, 1, 0, 0, 0, 4});
  const std::string data("12345\0\0\0", 8);
  const std::vector<RdmaWriteChunk> many_chunks(kMaxRdmaWriteChunks + 1);
  const struct {
    std::string received;
    std::string answer;  // or the call
    std::string fetched{};
  } cases[] = {
      {send(0, {read(68, 5)}, reduced), call, data},
      {send(0, {read(68, 5), read(68, 3)}, reduced), call, data},
      {send(1, {read(0, 68), read(68, 5)}, ""), call, reduced + data},
      {Words({kXid, 1, 1, 0, 0, 0}), "dropped"},
      {Words({kXid, 1, 1, 4, 1, 1, 1}), "dropped"},
      {Words({kXid, 2, 1, 9, 9, 9, 9}), Words({kXid, 2, 1, 4, 1, 1, 1})},
      {Words({kXid, 1, 1, 2, 0, 0, 0, 0, 0}) + call, bad_chunk},
      {Words({kXid, 1, 1, 0, 0, 1, 0xffffffff}), bad_chunk},
      {Words({kXid + 1, 1, 1, 0, 0, 0, 0}) + call, Words({kXid + 1, 1, 1, 4, 2})},
      {Words({kXid, 1, 1, 0}) + Encoded(RdmaChunks{.writes = many_chunks}) + call, bad_chunk},
      {send(1, {}, call), bad_chunk},
      {send(1, {read(68, 5)}, reduced), bad_chunk},
      {send(0, {read(0, 5)}, reduced), bad_chunk},
      {send(0, {read(66, 5)}, reduced), bad_chunk},
      {send(0, {read(72, 5)}, reduced), bad_chunk},
      {send(0, {read(60, 5), read(64, 5)}, reduced), bad_chunk},
      {send(0, {read(68, 0xffffffff)}, reduced), bad_chunk},
      {send(0, {{68, {1, 5, UINT64_MAX}}}, reduced), bad_chunk},
      {send(0, std::vector(kMaxRdmaSegments + 1, read(68, 0)), reduced), bad_chunk},
      {send(0, {read(68, 4)}, reduced), garbage, data},
      {send(0, {read(68, 6)}, reduced), garbage, data},
      {send(0, {read(52, 4)}, call.substr(4).replace(0, 48, call, 0, 48)), garbage, data},
  };
  for (const auto& [received, answer, fetched] : cases) {
    RdmaResponder responder(received);
    EXPECT_EQ(responder.read_size() == 0, fetched.empty()) << ToString(responder.error());
    iovec pieces[8];
    DirtyMessage refusal(kSendRoom);
    const std::optional<Bytes> assembled =
        responder.AssembleCall(Bytes(fetched).Slice(0, responder.read_size()), pieces);
    EXPECT_EQ(assembled                                  ? ToString(*assembled)
              : responder.EncodeRefusal(refusal.encoder) ? refusal.Finish()
                                                         : "dropped",
              answer)
        << ToString(responder.error());
  }
}

TEST(RdmaRequester, ChecksTheChunksAgainstWhatItOffered) {
  const RdmaSegment offered[] = {{1, 4, 100}, {2, 8, 200}};
  const RdmaBuffer buffers[] = {{offered, "12345???????"}};
  const std::string whole = Reply4({Read4("12345")});
  const std::string reduced = whole.substr(0, whole.size() - 8);
  const auto send = [&](const std::vector<RdmaSegment>& segments, size_t chunks = 1) {
    const std::vector<RdmaWriteChunk> writes(chunks, {segments});
    return Encoded(RdmaHeader{kXid, 1, 1, RdmaBody::Msg({.writes = writes})}) + reduced;
  };
  const std::pair<std::string, const char*> cases[] = {
      {send({{1, 4, 100}, {2, 1, 200}}), ""},
      {send({{1, 4, 100}, {2, 4, 200}}), ""},
      {send({{1, 4, 100}}), "writes[0]"},
      {send({{1, 4, 100}, {2, 2, 200}}), "writes[0]"},
      {send({{1, 3, 100}, {2, 2, 200}}), "writes[0]"},
      {send({{1, 5, 100}}), "writes[0]"},
      {send({{1, 4, 100}, {3, 1, 200}}), "writes[0]"},
      {send({{1, 4, 100}, {2, 1, 200}, {}}), "writes[0]"},
      {send({}, 0), "writes[0]"},
      {send({}, 2), "writes"},
      {Words({kXid, 1, 1, 1, 0, 0, 0}), "reply"},
      {Words({kXid + 1, 1, 1, 0, 0, 0, 0}) + whole, "xid"},
      {Words({kXid, 1, 1, 4, 1, 2, 2}), "err"},
  };
  for (const auto& [received, fault] : cases) {
    RdmaRequester requester({.write_chunks = buffers});
    DirtyMessage message(kSendRoom);
    const std::string call = Call4({});
    ASSERT_TRUE(
        requester.EncodeCall(call, message.encoder, [](const Bytes&) { return RdmaSegment(); }));
    iovec pieces[3];
    const std::optional<Bytes> reply = requester.AssembleReply(received, pieces);
    EXPECT_EQ(PathOf(requester.error()), fault);
    if (!reply) continue;
    EXPECT_TRUE(*reply == whole);
    EXPECT_EQ(pieces[1].iov_base, (*buffers[0].memory.chunks()).data());
    EXPECT_FALSE(requester.AssembleReply(received, std::span(pieces, 2)));
    EXPECT_EQ(requester.error().code(), ErrorCode::kNoFragments);
  }
}

TEST(Tshark, ReadsOurRdmaHeaders) {
  if (!HaveTshark()) GTEST_SKIP() << "tshark is not installed";
  Loop loop;
  const std::string data = Pattern(2000);
  const RdmaBuffer chunks[] = {loop.Offer({1000, 1001})};
  loop.Run(Write3(data), Encoded(ReplyHeader{.xid = kXid}));
  loop.Run(Call4({}), Reply4({Read4(data)}),
           {.write_chunks = chunks, .reply_chunk = loop.Offer({99})});
  loop.Run(Call4({}), Reply4({Read4(data)}));
  const TempFile file(MakeRoceCapture({loop.sends.begin(), loop.sends.end()}));
  std::vector<std::string> command = {"tshark", "-n",     "-r", file.path(),
                                      "-T",     "fields", "-E", "separator=;"};
  for (const std::string field :
       {"xid", "flow_control", "msg_type", "position", "rdma_length", "errcode"}) {
    command.insert(command.end(), {"-e", "rpcordma." + field});
  }
  EXPECT_EQ(RunProgram(command).out,
            "0x0000004d;1;0;68;2000;\n"
            "0x0000004d;9;0;;;\n"
            "0x0000004d;1;0;;1000,1001,99;\n"
            "0x0000004d;9;1;;1000,1000,52;\n"
            "0x0000004d;1;0;;;\n"
            "0x0000004d;9;4;;;2\n");
}

std::string BytesAt(const RemoteBytes& moved, const RdmaSegment& segment) {
  std::string bytes;
  for (uint64_t at = segment.offset; bytes.size() < segment.length; ++at) {
    const auto found = moved.find({segment.handle, at});
    bytes += found != moved.end() ? found->second : '?';
  }
  return bytes;
}

void ExpectWhollyDecoded(const CallHeader& call, const Bytes& message, bool is_reply) {
  const std::string bytes = ToString(message);
  internal::Visitor silent;
  internal::WalkResult walk =
      WalkPrefix(*schema::FindType("rpc_msg"), {}, internal::AsBytes(bytes), 0, silent);
  for (const auto& [program, version, number, arguments, results] : internal::Procedures()) {
    if (program != call.prog || version != call.vers || number != call.proc || number == 0)
      continue;
    walk =
        WalkAll(is_reply ? *results : *arguments, {}, internal::AsBytes(bytes), walk.end, silent);
  }
  EXPECT_EQ(walk.end, bytes.size());
  EXPECT_FALSE(walk.error) << walk.error->ToString();
}

// Plays each side with the memory that Linux registered. Returns the chunks that held something.
std::set<std::string> Replay(const std::string& call_send, const std::string& reply_send,
                             const RemoteBytes& moved) {
  RdmaHeader reply_header;
  EXPECT_TRUE(Decoder(reply_send).Get(reply_header));
  RdmaResponder responder(call_send, {.credit = reply_header.credit, .inline_threshold = 4096});
  std::string fetched;
  for (const RdmaReadSegment& read : responder.reads()) fetched += BytesAt(moved, read.target);
  iovec call_pieces[8];
  const std::optional<Bytes> call = responder.AssembleCall(fetched, call_pieces);
  CallHeader header;
  if (!call || !Decoder(*call).Get(header))
    return ADD_FAILURE() << ToString(responder.error()), std::set<std::string>();
  ExpectWhollyDecoded(header, *call, false);

  std::deque<std::string> memory;
  std::deque<std::vector<RdmaSegment>> segments;
  const auto buffer_of = [&](const RdmaSegments& chunk) {
    std::string& bytes = memory.emplace_back();
    for (const RdmaSegment& segment : chunk) bytes += BytesAt(moved, segment);
    return RdmaBuffer{segments.emplace_back(chunk.begin(), chunk.end()), bytes};
  };
  const RdmaChunks& offered = *responder.header().body.if_chunks();
  std::vector<RdmaBuffer> write_chunks;
  for (const RdmaWriteChunk& chunk : offered.writes)
    write_chunks.push_back(buffer_of(chunk.segments));
  // Linux turns to a Read chunk a little before it must.
  RdmaRequester requester(
      {responder.header().credit, fetched.empty() ? 4096 : kDefaultInlineThreshold, write_chunks,
       offered.reply ? std::optional(buffer_of(*offered.reply)) : std::nullopt});
  DirtyMessage our_call(kSendRoom);
  auto read = offered.reads.begin();
  requester.EncodeCall(*call, our_call.encoder, [&](const Bytes&) {
    if (read == offered.reads.end()) return RdmaSegment();
    const RdmaSegment segment = read->target;
    ++read;
    return segment;
  });
  EXPECT_EQ(our_call.Finish(), call_send) << ToString(requester.error());

  iovec reply_pieces[8];
  const std::optional<Bytes> reply = requester.AssembleReply(reply_send, reply_pieces);
  if (!reply) return ADD_FAILURE() << ToString(requester.error()), std::set<std::string>();
  ExpectWhollyDecoded(header, *reply, true);
  DirtyMessage our_reply(kSendRoom);
  size_t written = 0;
  responder.EncodeReply(*reply, our_reply.encoder, [&](const RdmaSegment& to, const Bytes& from) {
    EXPECT_EQ(ToString(from), BytesAt(moved, to));
    written += to.length;
  });
  EXPECT_EQ(our_reply.Finish(), reply_send) << ToString(responder.error());

  const std::string version = std::to_string(header.vers);
  std::set<std::string> used;
  if (!fetched.empty())
    used.insert(version + (offered.reads.begin()->position == 0 ? " long call" : " read"));
  if (written != 0) used.insert(version + (write_chunks.empty() ? " long reply" : " write"));
  return used;
}

TEST(LinuxRdma, EachSideGivesTheSameBytes) {
  const char* fresh = std::getenv("RDMA_CAPTURE");
  const std::optional<std::string> pcap =
      ReadWholeFile(fresh != nullptr ? fresh : "tests/captures/rdma.pcap");
  ASSERT_TRUE(pcap);
  std::map<std::string, std::string> calls;  // by xid
  RemoteBytes moved;
  std::set<std::string> used;
  for (const RoceSend& send : ReadRoceCapture(*pcap)) {
    for (const auto& [place, byte] : send.moved) moved[place] = byte;
    const auto [call, is_call] = calls.emplace(send.bytes.substr(0, 4), send.bytes);
    if (is_call) continue;
    used.merge(Replay(call->second, send.bytes, moved));
    calls.erase(call);
  }
  const std::set<std::string> every_kind = {"3 long reply", "3 read", "3 write", "4 long call",
                                            "4 long reply", "4 read", "4 write"};
  EXPECT_EQ(used, every_kind);
}

}  // namespace
}  // namespace nfsxdr::testing
