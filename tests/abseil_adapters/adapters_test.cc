#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <vector>

#include "absl/hash/hash.h"
#include "nfsxdr/interop/cord.h"
#include "nfsxdr/interop/status.h"
#include "nfsxdr/xdr/text.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr {
namespace {

const void* FirstByteOf(const Bytes& bytes) { return (*bytes.chunks().begin()).data(); }

TEST(ToStatus, AnErrorKeepsItsOffsetPathAndCause) {
  Decoder decoder(Bytes("\0\0\0\7", 4));
  bool eof = false;
  ASSERT_FALSE(decoder.Get("eof", eof));
  EXPECT_EQ(ToStatus(decoder.error()),
            absl::InvalidArgumentError("offset 0, eof: 7 is not a bool"));
  EXPECT_EQ(ToStatus(Error()), absl::OkStatus());
  EXPECT_TRUE(absl::IsResourceExhausted(ToStatus(Error(ErrorCode::kNoMemory, 0))));
  EXPECT_TRUE(absl::IsFailedPrecondition(ToStatus(Error(ErrorCode::kMisuse, 0))));
  EXPECT_TRUE(absl::IsDataLoss(ToStatus(Error(ErrorCode::kSegmentGap, 0))));
}

TEST(ToStatus, AnNfsStatusGetsTheNearestCode) {
  EXPECT_TRUE(absl::IsNotFound(ToStatus(Nfsstat4::kNoent)));
  EXPECT_TRUE(absl::IsUnavailable(ToStatus(Nfsstat4::kDelay)));
  EXPECT_TRUE(absl::IsUnimplemented(ToStatus(Nfsstat4::kNotsupp)));
  EXPECT_TRUE(absl::IsFailedPrecondition(ToStatus(Nfsstat4::kBadsession)));
  EXPECT_TRUE(absl::IsUnknown(ToStatus(static_cast<Nfsstat4>(-3))));
  EXPECT_EQ(ToStatus(Nfsstat4::kNoent).message(), "NFS4ERR_NOENT");
  EXPECT_EQ(ToStatus(static_cast<Nfsstat4>(-3)).message(), "nfsstat4 -3");
}

TEST(ToStatus, EveryNfsStatusComesBackAndOnlyZeroIsOk) {
  for (int32_t number = -1; number < 10200; ++number) {
    const auto status = static_cast<Nfsstat4>(number);
    ASSERT_EQ(ToStatus(status).ok(), number == 0);
    ASSERT_EQ(Nfsstat4Of(ToStatus(status)), status);
  }
  EXPECT_EQ(Nfsstat4Of(absl::NotFoundError("NFS4ERR_NOENT")), std::nullopt);
}

TEST(ToStatus, AResultIsAValueAFailureNotExecutedOrMalformed) {
  const NfsResop4 results[] = {NfsResop4::Putfh({}), NfsResop4::Lookup({Nfsstat4::kNoent})};
  InlineXdrBuf<64> buf;
  Encoder encoder(buf);
  ASSERT_TRUE(encoder.Put(Compound4Res{Nfsstat4::kNoent, "", results}) && encoder.Finish());

  Decoder decoder(buf.bytes());
  CompoundReply reply(decoder);
  EXPECT_EQ(ToStatus(reply.Get(OpHandle<Putfh4Args>{0})), absl::OkStatus());
  EXPECT_EQ(ToStatus(reply.Get(OpHandle<Lookup4Args>{1})), ToStatus(Nfsstat4::kNoent));
  const absl::Status skipped = ToStatus(reply.Get(OpHandle<Read4Args>{2}));
  EXPECT_EQ(skipped.message(), "not executed, after NFS4ERR_NOENT");
  EXPECT_EQ(Nfsstat4Of(skipped), Nfsstat4::kNoent);

  Decoder cut(buf.bytes().Slice(0, 16));
  const absl::Status malformed = ToStatus(CompoundReply(cut).Get(OpHandle<Putfh4Args>{0}));
  EXPECT_TRUE(absl::IsInvalidArgument(malformed));
  EXPECT_EQ(malformed.message(), ToString(cut.error()));
  EXPECT_EQ(Nfsstat4Of(malformed), std::nullopt);
}

TEST(ToStatus, ARefusedCallSaysWhy) {
  EXPECT_EQ(ToStatus(ReplyHeader{.xid = 1}), absl::OkStatus());
  EXPECT_EQ(ToStatus(ReplyHeader::ProgMismatch(1, {2, 3})),
            absl::UnimplementedError("PROG_MISMATCH: the server has versions 2 to 3"));
  EXPECT_EQ(ToStatus(ReplyHeader::RpcMismatch(1)),
            absl::UnimplementedError("RPC_MISMATCH: the server has versions 2 to 2"));
  EXPECT_EQ(ToStatus(ReplyHeader::AuthError(1, AuthStat::kTooweak)),
            absl::UnauthenticatedError("AUTH_ERROR: AUTH_TOOWEAK"));
  EXPECT_EQ(ToStatus(ReplyHeader{.accept_stat = static_cast<AcceptStat>(9)}),
            absl::UnknownError("accept_stat 9"));
}

TEST(Cord, ShortAndEmptyOnesDecode) {
  const CordBytes short_cord(absl::Cord("abcd"));
  EXPECT_EQ(ToString(short_cord.bytes()), "abcd");
  const CordBytes empty((absl::Cord()));
  EXPECT_TRUE(empty.bytes().empty());
  EXPECT_TRUE(ToCord(empty.bytes(), nullptr).empty());
}

TEST(Cord, APayloadGoesOutAndComesBackWithoutACopy) {
  struct Outgoing {
    std::vector<std::string> pages = std::vector<std::string>(6, std::string(4096, 'p'));
    InlineXdrBuf<64> buf;
  };
  auto outgoing = std::make_shared<Outgoing>();
  const std::weak_ptr<Outgoing> alive = outgoing;
  const void* const first_page = outgoing->pages[0].data();
  std::vector<iovec> pages;
  for (std::string& page : outgoing->pages) pages.push_back({page.data(), page.size()});

  Encoder encoder(outgoing->buf);
  ASSERT_TRUE(encoder.Put(Payload(pages)) && encoder.Put(uint32_t{7}) && encoder.Finish());
  auto incoming = std::make_shared<CordBytes>(ToCord(outgoing->buf, outgoing).value());
  outgoing.reset();

  Decoder decoder(incoming->bytes());
  Bytes data;
  uint32_t trailer = 0;
  ASSERT_TRUE(decoder.Get(data) && decoder.Get(trailer) && decoder.Finish());
  EXPECT_EQ(trailer, 7U);
  EXPECT_EQ(FirstByteOf(data), first_page);

  absl::Cord kept = ToCord(data, incoming);
  incoming.reset();
  EXPECT_TRUE(kept == std::string(6 * 4096, 'p'));
  EXPECT_EQ(kept.chunk_begin()->data(), first_page);
  EXPECT_FALSE(alive.expired());
  kept.Clear();
  EXPECT_TRUE(alive.expired());
}

TEST(Cord, AMessageThatIsNotAllInMemoryIsRefused) {
  std::byte scratch[16];
  iovec fragments[4];
  ExternalPayload externals[1];
  XdrBuf buf({.scratch = scratch, .fragments = fragments, .externals = externals});
  EXPECT_EQ(ToCord(buf, nullptr).status().message(), "the buffer holds no message");
  Encoder encoder(buf);
  ASSERT_TRUE(encoder.Attach(ExternalPayload{.handle = 3, .length = 8}) && encoder.Finish());
  EXPECT_EQ(ToCord(buf, nullptr).status().message(),
            "the message has a payload that is not in memory");
}

TEST(Hash, EqualBytesHashAlikeHoweverTheyAreSplit) {
  std::string text(1500, 'a');
  const size_t whole = absl::HashOf(Bytes(text));
  for (size_t at = 0; at <= text.size(); ++at) {
    const iovec halves[] = {{text.data(), at}, {text.data() + at, text.size() - at}};
    ASSERT_EQ(absl::HashOf(Bytes(halves)), whole);
  }
  text.back() = 'b';
  EXPECT_NE(absl::HashOf(Bytes(text)), whole);
}

}  // namespace
}  // namespace nfsxdr
