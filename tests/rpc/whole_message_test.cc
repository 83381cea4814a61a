#include "nfsxdr/rpc/whole_message.h"

#include <string>

#include "gtest/gtest.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

TEST(WholeMessage, IsTheSameInAnyMemoryAndAnySplit) {
  const std::string data = Pattern(101);
  const std::string reply = Encoded(ReplyHeader{.xid = 7}, Payload(data));
  for (size_t size = 0; size <= reply.size(); ++size) {
    DirtyMessage message({.scratch = size});
    ASSERT_TRUE(EncodeRecord(message.buf, ReplyHeader{.xid = 7}, Payload(data)).ok());
    ASSERT_EQ(ToString(message.buf.bytes()), Words({0x80000000 + 132}) + reply) << size;
    const Pieces pieces(reply, size);
    Payload result;
    ASSERT_TRUE(DecodeResult(pieces.bytes(), 7, result).ok());
    ASSERT_EQ(result, Bytes(data)) << size;
  }
}

TEST(WholeMessage, NamesWhatIsNoResultOfThisCall) {
  const auto field = [](const std::string& reply) {
    uint32_t result = 0;
    const Error error = DecodeResult(reply, 7, result);
    return error.code() == ErrorCode::kBadValue ? error.path().back().name : ToString(error);
  };
  EXPECT_EQ(field(Encoded(ReplyHeader{.xid = 8}, 1U)), "xid");
  EXPECT_EQ(field(Encoded(ReplyHeader::RpcMismatch(7))), "stat");
  EXPECT_EQ(field(Encoded(ReplyHeader::ProgMismatch(7, {3, 3}))), "accept_stat");
  EXPECT_EQ(field(Encoded(ReplyHeader{.xid = 7})),
            "offset 24: input ends 4 or more bytes too early");
}

}  // namespace
}  // namespace nfsxdr::testing
