// The contract of docs/architecture.md, run on every builder.
#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/c/internal/bridge.h"
#include "nfsxdr/c/nfsxdr.h"
#include "nfsxdr/nfs4/server_call.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/pnfs/device_info.h"
#include "nfsxdr/pnfs/layout_builder.h"
#include "tests/nfs4/memory_source.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

using Cause = Problem::Cause;
using Op = NfsOpnum4;

constexpr uint32_t kSize = 202;
const std::string kData = Pattern(kSize);
constexpr auto kOtherLayout = static_cast<Layouttype4>(0x80000001);

// One message, for C and C++ alike.
class Message {
 public:
  Message() {
    internal::Emplace<internal::BufferState>(&buffer, XdrMemory{.scratch = scratch_,
                                                                .fragments = fragments_,
                                                                .pages = {&page_, 1},
                                                                .externals = externals_});
  }

  Encoder& encoder() { return internal::EncoderOf(&buffer); }

  // What the peer gets, or nothing.
  std::string Send() {
    if (!encoder().Finish()) return {};
    std::string sent;
    for (const iovec& piece : internal::Held<internal::BufferState>(&buffer).buf.fragments()) {
      sent.append(piece.iov_base != nullptr ? static_cast<char*>(piece.iov_base) : kData.data(),
                  piece.iov_len);
    }
    return sent;
  }

  nfsxdr_buffer buffer = {};

 private:
  std::vector<std::byte> scratch_ = std::vector(1024, std::byte{0xff});
  std::vector<std::byte> block_ = std::vector(1024, std::byte{0xff});
  iovec page_ = {block_.data(), block_.size()};
  std::array<iovec, 16> fragments_ = {};
  std::array<ExternalPayload, 1> externals_ = {};
};

// A builder that is open and has had all its input, or one call that is still to be made.
struct Open {
  virtual ~Open() = default;
  virtual Nfsstat4 Finish() = 0;
};

struct Traits {
  Op op;
  bool is_one_call = false;
  // It has no status to send, or may be part of some arguments, so it fails the Encoder.
  bool leaves_error = false;
};

struct Subject : Traits {
  std::function<std::unique_ptr<Open>(Message&)> open;
};

struct ReadInPages : Open {
  static constexpr Traits kTraits = {Op::kRead};
  explicit ReadInPages(Message& to) : builder(to.encoder(), {.count = kSize}, kSize) {
    MemorySource(kData).Read(builder.slot());
  }
  Nfsstat4 Finish() override { return builder.Commit(); }
  ReadBuilder builder;
};

struct WriteInPages : Open {
  static constexpr Traits kTraits = {.op = Op::kWrite, .leaves_error = true};
  explicit WriteInPages(Message& to) : builder(to.encoder(), {}, kSize) {
    MemorySource(kData).Read(builder.slot());
  }
  Nfsstat4 Finish() override {
    builder.Commit();
    return builder.status();
  }
  WriteBuilder builder;
};

struct ReadPlusInPages : Open {
  static constexpr Traits kTraits = {Op::kReadPlus};
  explicit ReadPlusInPages(Message& to) : builder(to.encoder(), {.count = 9000}, 9000, slots) {
    builder.AddHole({kSize, UINT64_MAX});
    for (DataSlot& slot : builder.Reserve()) MemorySource(kData).Read(slot);
  }
  Nfsstat4 Finish() override { return builder.Commit(); }
  std::array<DataSlot, 1> slots;
  ReadPlusBuilder builder;
};

struct Segments : Open {
  static constexpr Traits kTraits = {Op::kReadPlus};
  explicit Segments(Message& to) : writer(to.encoder(), {.count = 500}, 500) {
    writer.AppendData(kData);
    writer.AppendHole(500 - kSize);
  }
  Nfsstat4 Finish() override { return writer.Finish(); }
  SegmentWriter writer;
};

struct Directory : Open {
  static constexpr Traits kTraits = {Op::kReaddir};
  explicit Directory(Message& to) : builder(to.encoder(), {.maxcount = 4096}) {
    for (const NfsCookie4 cookie : {3U, 4U}) builder.Add(cookie, "name", {});
  }
  Nfsstat4 Finish() override { return builder.Finish(); }
  ReaddirBuilder builder;
};

struct Xattrs : Open {
  static constexpr Traits kTraits = {Op::kListxattrs};
  explicit Xattrs(Message& to) : builder(to.encoder(), {.maxcount = 4096}) {
    for (const NfsCookie4 cookie : {1U, 2U}) builder.Add(cookie, "name");
  }
  Nfsstat4 Finish() override { return builder.Finish(); }
  ListxattrsBuilder builder;
};

Layoutget4Args AskForLayout(Layouttype4 type) {
  return {.layout_type = type,
          .iomode = Layoutiomode4::kRw,
          .length = UINT64_MAX,
          .minlength = 4096,
          .maxcount = 4096};
}

struct Layouts : Open {
  static constexpr Traits kTraits = {Op::kLayoutget};
  explicit Layouts(Message& to) : builder(to.encoder(), AskForLayout(kOtherLayout), {}) {
    for (const uint64_t offset : {0U, 4096U}) builder.Add({offset, 4096}, Bytes("body"));
  }
  Nfsstat4 Finish() override { return builder.Finish(); }
  LayoutBuilder builder;
};

struct Extents : Open {
  static constexpr Traits kTraits = {Op::kLayoutget};
  explicit Extents(Message& to)
      : builder(to.encoder(), AskForLayout(Layouttype4::kBlockVolume), {}, {}) {
    for (const uint64_t offset : {0U, 4096U, 8192U})
      builder.Add({{}, offset, 4096, offset, ExtentState::kReadWriteData});
  }
  Nfsstat4 Finish() override { return builder.Finish(); }
  ExtentBuilder builder;
};

template <Op kOp, auto kBegin>
struct InC : Open {
  static constexpr Traits kTraits = {kOp};
  explicit InC(Message& to) {
    kBegin(&read, &to.buffer, 0, kSize, kSize, nullptr);
    if (nfsxdr_read_reserve(&read) == 0) return;
    const nfsxdr_slot slot = nfsxdr_read_slot(&read, 0);
    nfsxdr_read_done(&read, 0, Fill({slot.fragments, slot.fragment_count}, kData));
  }
  Nfsstat4 Finish() override { return static_cast<Nfsstat4>(nfsxdr_read_commit(&read)); }
  nfsxdr_read read = {};
};
struct ReadInC : InC<Op::kRead, nfsxdr_read_begin> {
  using InC::InC;
};
struct ReadPlusInC : InC<Op::kReadPlus, nfsxdr_read_plus_begin> {
  using InC::InC;
};

#define ONE_CALL(Name, opcode, leaves_error, ...)                             \
  struct Name : Open {                                                        \
    static constexpr Traits kTraits = {Op::opcode, true, leaves_error};       \
    explicit Name(Message& message) : to(message) {}                          \
    Nfsstat4 Finish() override { return static_cast<Nfsstat4>(__VA_ARGS__); } \
    Message& to;                                                              \
    MemorySource source{kData};                                               \
    DeviceInfoDetails details;                                                \
  }

const iovec kFragment = {const_cast<char*>(kData.data()), kSize};
const nfsxdr_segment kSegment = {kData.data(), kSize};
constexpr ExternalPayload kExternal = {.length = kSize};

ONE_CALL(ReadFromSource, kRead, false, EncodeRead(to.encoder(), {.count = kSize}, source));
ONE_CALL(ReadBorrowed, kRead, false, EncodeRead(to.encoder(), {.count = kSize}, kSize, kData));
ONE_CALL(ReadExternal, kRead, false, EncodeRead(to.encoder(), {.count = kSize}, kSize, kExternal));
ONE_CALL(ReadPlusFromSource, kReadPlus, false,
         EncodeReadPlus(to.encoder(), {.count = kSize}, source));
ONE_CALL(WriteExternal, kWrite, true,
         EncodeWrite(to.encoder(), {}, kExternal) ? Nfsstat4::kOk : Nfsstat4::kRepTooBig);
ONE_CALL(GetAttributes, kGetattr, true, EncodeAttributes(to.encoder(), {}, {}));
ONE_CALL(DeviceInfo, kGetdeviceinfo, false,
         EncodeDeviceInfo(to.encoder(), {.layout_type = kOtherLayout, .maxcount = 4096},
                          Bytes("address"), {}, details));
ONE_CALL(ReadFromMemoryInC, kRead, false,
         nfsxdr_read_from_memory(&to.buffer, 0, kSize, kSize, &kFragment, 1));
ONE_CALL(ReadPlusFromMemoryInC, kReadPlus, false,
         nfsxdr_read_plus_from_memory(&to.buffer, 0, kSize, kSize, &kSegment, 1));

struct Outcome {
  bool accepted;  // the peer decoded a success
  Problem problem;
};

// Returns the status to end with, or nothing to leave the result open.
using Write = std::function<std::optional<Nfsstat4>(Message&)>;

Outcome Call(Op op, const Write& write) {
  Message message;
  CompoundClient client(message.encoder());
  client.Add(Sequence4Args{});
  op == Op::kWrite ? static_cast<void>(client.Begin<Write4Args>())
                   : static_cast<void>(client.Begin<Commit4Args>());
  write(message);
  client.Add(Getfh4Args{});
  const std::string sent = message.Send();
  Decoder decoder(sent, {.strict_padding = true});
  Compound4Args call;
  EXPECT_TRUE(sent.empty() || (decoder.Get(call) && decoder.Finish()));
  return {!sent.empty(), ProblemOf(message.encoder())};
}

// Whatever `write` does, the peer must get a success or a SERVERFAULT that decodes.
Outcome Serve(Op op, bool is_last, const Write& write) {
  const std::string request =
      Words({0, 2, is_last ? 2U : 3U}) + Encoded(Op::kSequence, Sequence4Args{}) +
      (op == Op::kLayoutget ? Encoded(op, AskForLayout(kOtherLayout)) : Encoded(NfsArgop4(op))) +
      Encoded(Op::kSavefh);
  Decoder arguments(request);
  Message message;
  CompoundServer server(arguments, message.encoder());
  server.Next();
  server.Reply(Sequence4Res::Ok({}));
  EXPECT_NE(server.Next(), nullptr);
  server.BeginResult();
  if (const std::optional<Nfsstat4> status = write(message)) server.EndResult(*status);
  if (server.Next() != nullptr) server.Reply(Savefh4Res{});
  EXPECT_TRUE(server.Finish());

  const std::string sent = message.Send();
  Decoder decoder(sent, {.strict_padding = true});
  Compound4Res reply;
  EXPECT_TRUE(decoder.Get(reply) && decoder.Finish()) << ToString(decoder.error());
  if (reply.status == Nfsstat4::kOk) return {true, server.problem()};
  EXPECT_EQ(reply.status, Nfsstat4::kServerfault);
  nfsxdr_problem in_c;
  EXPECT_TRUE(nfsxdr_buffer_problem(&message.buffer, &in_c));
  EXPECT_EQ(in_c.cause, NFSXDR_CAUSE_MISTAKE);
  EXPECT_EQ(in_c.opcode, static_cast<uint32_t>(op));
  EXPECT_EQ(in_c.index, 1U);
  EXPECT_EQ(in_c.text, ToString(server.problem()));
  return {false, server.problem()};
}

class Clauses {
 public:
  Clauses(const Subject& subject, bool is_last) : subject_(subject), is_last_(is_last) {}

  void Check() {
    const Outcome right = Exchange(subject_.op, [&](Message& to) { return Build(to); });
    EXPECT_TRUE(right.accepted && !right.problem) << ToString(right.problem);
    AnswersOnlyItsOperation();
    if (subject_.is_one_call) return;
    HoldsTheEncoder();
    FailsIfAbandoned();
    DoesNothingOnceOver();
  }

 private:
  bool is_client() const { return subject_.op == Op::kWrite; }
  Nfsstat4 Build(Message& to) const { return subject_.open(to)->Finish(); }
  Outcome Exchange(Op op, const Write& write) const {
    return is_client() ? Call(op, write) : Serve(op, is_last_, write);
  }
  void ExpectFails(const char* mistake, Cause cause, Op op, const Write& write) const {
    const Outcome outcome = Exchange(op, write);
    EXPECT_FALSE(outcome.accepted) << mistake;
    EXPECT_TRUE(outcome.problem.cause == cause) << mistake << ": " << ToString(outcome.problem);
  }

  void AnswersOnlyItsOperation() {
    const Op other = subject_.op == Op::kReadPlus ? Op::kRead : Op::kReadPlus;
    for (const Op op : {other, Op::kPutrootfh}) {
      ExpectFails("another operation", Cause::kWrongResult, op,
                  [&](Message& to) { return Build(to); });
      ExpectFails("the same, with its status ignored", Cause::kWrongResult, op, [&](Message& to) {
        EXPECT_NE(Build(to), Nfsstat4::kOk);
        return Nfsstat4::kOk;
      });
    }
    ExpectFails("a word before", Cause::kStrayBytes, subject_.op, [&](Message& to) {
      to.encoder().Put(uint32_t{0});
      return Build(to);
    });
    ExpectFails("twice", Cause::kStrayBytes, subject_.op, [&](Message& to) {
      Build(to);
      return Build(to);
    });
    if (is_client()) return;
    ExpectFails("a word after", Cause::kStrayBytes, subject_.op, [&](Message& to) {
      const Nfsstat4 status = Build(to);
      to.encoder().Put(uint32_t{0});
      return status;
    });
    ExpectFails("no EndResult()", Cause::kResultNotEnded, subject_.op, [&](Message& to) {
      Build(to);
      return std::nullopt;
    });
  }

  void HoldsTheEncoder() {
    const std::function<bool(Message&)> intrusions[] = {
        [](Message& to) { return to.encoder().Put(uint32_t{1}); },
        [](Message& to) { return to.encoder().Attach(kData); },
        [](Message& to) { return to.encoder().ReserveSpaceVec(4).size() != 0; },
        [&](Message& to) { return Build(to) == Nfsstat4::kOk; }};
    for (const auto& intrude : intrusions) {
      ExpectFails("an intrusion", Cause::kEncoderHeld, subject_.op, [&](Message& to) {
        const std::unique_ptr<Open> builder = subject_.open(to);
        EXPECT_FALSE(intrude(to));
        return builder->Finish();
      });
    }
    EXPECT_TRUE(Exchange(subject_.op, [&](Message& to) {
                  const std::unique_ptr<Open> builder = subject_.open(to);
                  EXPECT_TRUE(to.encoder().ok());
                  EXPECT_EQ(to.Send(), "");
                  return builder->Finish();
                }).accepted);
  }

  void FailsIfAbandoned() {
    Message alone;
    subject_.open(alone);
    EXPECT_EQ(alone.Send(), "");
    EXPECT_EQ(alone.encoder().error().code(), ErrorCode::kUnfinishedBuilder);
    for (const std::optional<Nfsstat4> end : {std::optional(Nfsstat4::kOk), {}}) {
      ExpectFails("abandoned", is_client() ? Cause::kNone : Cause::kBuilderNotFinished, subject_.op,
                  [&](Message& to) {
                    subject_.open(to);
                    return end;
                  });
    }
  }

  void DoesNothingOnceOver() {
    for (const bool dropped : {false, true}) {
      Message message;
      const Mark start = message.encoder().mark();
      const std::unique_ptr<Open> builder = subject_.open(message);
      dropped ? message.encoder().Truncate(start) : static_cast<void>(builder->Finish());
      message.encoder().PutFixedOpaque(kData);
      const std::string before = message.Send();
      EXPECT_NE(before, "");
      EXPECT_EQ(builder->Finish(), Nfsstat4::kServerfault);
      EXPECT_TRUE(ProblemOf(message.encoder()).cause == Cause::kBuilderOver);
      EXPECT_EQ(message.Send(), before);
    }
  }

  const Subject& subject_;
  bool is_last_;
};

void CheckEveryLimit(const Subject& subject) {
  Message ample;
  ample.encoder().Put(uint32_t{7});
  ASSERT_EQ(subject.open(ample)->Finish(), Nfsstat4::kOk);
  const std::string whole = ample.Send();
  for (size_t limit = 4; limit <= whole.size(); ++limit) {
    SCOPED_TRACE(limit);
    Message message;
    message.encoder().SetLimit(limit);
    message.encoder().Put(uint32_t{7});
    const Nfsstat4 status = subject.open(message)->Finish();
    const std::string sent = message.Send();
    if (status != Nfsstat4::kOk) {
      EXPECT_EQ(status, Nfsstat4::kRepTooBig);
      EXPECT_EQ(sent, subject.leaves_error ? "" : Words({7}));
    }
    EXPECT_LE(sent.size(), limit);
    EXPECT_EQ(sent == whole, limit == whole.size());
    const bool explained = ProblemOf(message.encoder()).cause == Cause::kSizeLimit ||
                           message.encoder().error().code() == ErrorCode::kOverLimit;
    EXPECT_EQ(explained, sent != whole);
  }
}

template <class Builder>
class Contract : public ::testing::Test {};

using AllBuilders =
    ::testing::Types<ReadInPages, WriteInPages, ReadPlusInPages, Segments, Directory, Xattrs,
                     Layouts, Extents, ReadInC, ReadPlusInC, ReadFromSource, ReadBorrowed,
                     ReadExternal, ReadPlusFromSource, WriteExternal, GetAttributes, DeviceInfo,
                     ReadFromMemoryInC, ReadPlusFromMemoryInC>;
TYPED_TEST_SUITE(Contract, AllBuilders);

TYPED_TEST(Contract, IsKept) {
  const Subject subject = {TypeParam::kTraits,
                           [](Message& to) { return std::unique_ptr<Open>(new TypeParam(to)); }};
  for (const bool is_last : {false, true}) Clauses(subject, is_last).Check();
  CheckEveryLimit(subject);
}

TEST(Builders, AWriteNeedsItsOpcode) {
  Message message;
  CompoundClient(message.encoder()).Add(Getfh4Args{});
  EXPECT_EQ(WriteInPages(message).Finish(), Nfsstat4::kServerfault);
  EXPECT_EQ(message.Send(), "");
}

TEST(Builders, AServerCallExplainsOnlyItsLatestReply) {
  struct Forgetful {
    Step On(const ReadPlus4Args& args, Answer<ReadPlus4Res>& answer) const {
      if (!forgets) return answer.From(args, kSize, kData);
      SegmentWriter(answer.Begin(), args, kSize).AppendData(kData);
      return answer.End(Nfsstat4::kOk);
    }
    static Sequence4Res On(const Sequence4Args& /*args*/) { return Sequence4Res::Ok({}); }
    bool forgets = true;
  } handler;
  const std::string request =
      Encoded(CallHeader{.prog = kNfs4Program, .vers = kNfsV4, .proc = kNfsproc4Compound}) +
      Words({0, 2, 2}) +
      Encoded(Op::kSequence, Sequence4Args{}, Op::kReadPlus, ReadPlus4Args{.count = kSize});
  InlineXdrBuf<512> reply;
  ServerCall call(reply);
  ASSERT_EQ(call.Serve(request, handler), Served::kReply);
  EXPECT_EQ(ToString(call.problem()),
            "READ_PLUS (operation 1) failed: its builder got no Commit() or Finish()");
  handler.forgets = false;
  ASSERT_EQ(call.Serve(request, handler), Served::kReply);
  EXPECT_FALSE(call.problem());
}

TEST(Builders, ALackOfRoomDoesNotHideThatABuilderWasLeftOpen) {
  Message message;
  message.encoder().SetLimit(16);
  const Directory cramped(message);
  EXPECT_TRUE(ProblemOf(message.encoder()).cause == Cause::kSizeLimit);
  EXPECT_EQ(Directory(message).Finish(), Nfsstat4::kServerfault);
  EXPECT_TRUE(ProblemOf(message.encoder()).cause == Cause::kEncoderHeld);
}

TEST(Builders, InputAfterTheResultWasDroppedGoesNowhere) {
  const auto check = [](auto open, auto add) {
    Message message;
    const Mark start = message.encoder().mark();
    const auto builder = open(message);
    message.encoder().Truncate(start);
    message.encoder().PutFixedOpaque(kData);
    message.encoder().Attach(kData);
    message.encoder().PutFixedOpaque(kData);
    const std::string before = message.Send();
    EXPECT_FALSE(add(*builder));
    EXPECT_EQ(message.Send(), before);

    // Nor does it go into the result that has taken its place.
    const auto replace = [&](bool feeds_dropped) {
      Message again;
      const Mark begin = again.encoder().mark();
      const auto dropped = open(again);
      again.encoder().Truncate(begin);
      SegmentWriter next(again.encoder(), {.count = 999}, 999);
      for (int index = 0; index < 9; ++index) next.AppendHole(7);
      EXPECT_FALSE(feeds_dropped && add(*dropped));
      EXPECT_EQ(next.Finish(), Nfsstat4::kOk);
      return again.Send();
    };
    EXPECT_EQ(replace(true), replace(false));
  };
  check(
      [](Message& to) {
        return std::make_unique<SegmentWriter>(to.encoder(), ReadPlus4Args{.count = 999}, 999);
      },
      [](SegmentWriter& writer) { return writer.AppendData(kData); });
  check([](Message& to) { return std::make_unique<Directory>(to); },
        [](Directory& open) { return open.builder.Add(5, "late", {}); });
  check([](Message& to) { return std::make_unique<Extents>(to); },
        [](Extents& open) {
          return open.builder.Add({{}, 12288, 4096, 0, ExtentState::kReadWriteData});
        });
}

}  // namespace
}  // namespace nfsxdr::testing
