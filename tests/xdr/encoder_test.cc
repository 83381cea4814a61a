#include <sys/uio.h>
#include <unistd.h>

#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "nfsxdr/xdr/text.h"
#include "nfsxdr/xdr/xdr.h"
#include "tests/support/wire.h"
#include "tests/xdr/buffer_model.h"

namespace nfsxdr::testing {
namespace {

TEST(Encoder, AgreesWithAFlatModel) {
  std::mt19937 random(1);  // NOLINT: seeded for repeatability
  size_t finished = 0;
  size_t short_commits = 0;
  size_t truncations = 0;
  for (int round = 0; round < 4000; ++round) {
    std::vector<uint8_t> script(random() % 220);
    for (uint8_t& byte : script) byte = static_cast<uint8_t>(random());
    const BufferModelOutcome outcome = RunBufferModel(script);
    ASSERT_EQ(outcome.fault, "") << "round " << round;
    finished += outcome.finished ? 1 : 0;
    short_commits += outcome.short_commits;
    truncations += outcome.truncations;
  }
  EXPECT_GT(finished, 1000U);
  EXPECT_GT(short_commits, 500U);
  EXPECT_GT(truncations, 500U);
}

TEST(Encoder, PatchesASlotAtEveryPositionNearAPageEdge) {
  for (size_t before = 4072; before <= 4104; before += 4) {
    DirtyMessage message({.scratch = 0});
    const std::string listing = Pattern(before);
    message.encoder.PutFixedOpaque(listing);
    const auto opcode_and_status = message.encoder.ReserveSlot<std::array<uint32_t, 2>>();
    message.encoder.Put(Bitmap{4});
    message.encoder.Patch(opcode_and_status, {9, 70});
    EXPECT_EQ(message.Finish(), listing + Words({9, 70, 1, 0x10})) << before;
  }
}

TEST(Encoder, CountsRoomOnTheWireAcrossAPageEdge) {
  DirtyMessage message({.scratch = 0});
  Encoder& encoder = message.encoder;
  encoder.ReserveSpace(4092);
  const Mark four_left_in_page = encoder.mark();

  encoder.SetLimit(4092 + 16);
  EXPECT_EQ(encoder.ReserveSpace(8).size(), 8U);
  const Mark before_refusal = encoder.mark();
  EXPECT_TRUE(encoder.ReserveSpace(12).empty());
  EXPECT_EQ(encoder.error().code(), ErrorCode::kOverLimit);
  encoder.Truncate(before_refusal);
  EXPECT_EQ(encoder.ReserveSpace(8).size(), 8U);

  encoder.Truncate(four_left_in_page);
  encoder.SetLimit(4092 + 4104);
  EXPECT_EQ(encoder.ReserveSpace(16).size(), 16U);
  size_t fitted = 0;
  while (!encoder.ReserveSpace(4).empty()) fitted += 4;
  EXPECT_EQ(fitted, 4088U);
}

TEST(Encoder, CountsPagesFromThePageBase) {
  DirtyMessage message({.page_base = 512});
  const Reservation reservation = message.encoder.ReserveSpaceVec(4096);
  ASSERT_EQ(reservation.fragments().size(), 2U);
  EXPECT_EQ(reservation.fragments()[0].iov_base,
            static_cast<char*>(message.pages()[0].iov_base) + 512);
  EXPECT_EQ(reservation.fragments()[0].iov_len, 3584U);
  EXPECT_EQ(reservation.fragments()[1].iov_len, 512U);
}

TEST(Encoder, AttachesEveryPageOfAnUnalignedSlice) {
  const std::string file = Pattern(3 * size_t{4096});
  const Pieces cache(file, 4096, 4096);
  DirtyMessage message;
  message.encoder.Attach(cache.bytes().Slice(512, 4096));
  EXPECT_EQ(message.Finish(), file.substr(512, 4096));
  EXPECT_EQ(message.buf.pages().size(), 2U);
}

TEST(Encoder, ZeroesThePadOfATag) {
  DirtyMessage message;
  message.encoder.Put(Bytes("create_session"));
  EXPECT_EQ(message.Finish(), Words({14}) + "create_session" + std::string(2, 0));
}

TEST(Encoder, PutsAPayloadBetweenHeadAndTailAndGoesToWritev) {
  const std::string data = Pattern(102);
  DirtyMessage message;
  message.encoder.Put(uint32_t{1});
  message.encoder.Put(Payload(data));
  message.encoder.Put(uint32_t{2});
  ASSERT_TRUE(message.encoder.Finish());
  EXPECT_EQ(ToString(message.buf.head()), Words({1, 102}));
  ASSERT_EQ(message.buf.pages().size(), 1U);
  EXPECT_EQ(message.buf.pages()[0].iov_base, data.data());
  EXPECT_EQ(ToString(message.buf.tail()), std::string(2, 0) + Words({2}));

  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const auto fragments = message.buf.fragments();
  ASSERT_EQ(writev(ends[1], fragments.data(), static_cast<int>(fragments.size())), 116);
  std::string received(116, 0);
  EXPECT_EQ(read(ends[0], received.data(), received.size()), 116);
  EXPECT_EQ(received, ToString(message.buf.bytes()));
  close(ends[0]);
  close(ends[1]);
}

TEST(Encoder, CopiesEveryOpaqueThatIsNotAPayload) {
  std::string text = Pattern(1000);
  DirtyMessage message;
  message.encoder.Put(Bytes(text));
  text.assign(1000, 'x');
  EXPECT_EQ(message.Finish(), Words({1000}) + Pattern(1000));
}

TEST(Encoder, CopiesShortOpaquesOfEveryLength) {
  for (uint32_t size = 0; size < 140; ++size) {
    const std::string text = Pattern(size);
    DirtyMessage message({.pages = 0});
    message.encoder.Put(Bytes(text));
    EXPECT_EQ(message.Finish(), Words({size}) + text + std::string(-size & 3, 0));
  }
}

TEST(Encoder, SendsNothingWhileAReservationIsOpen) {
  DirtyMessage message;
  message.encoder.ReserveSpaceVec(8);
  EXPECT_EQ(message.Finish(), "offset 8: 1 reservations are not committed");
  EXPECT_TRUE(message.buf.fragments().empty());
}

TEST(Encoder, WithdrawsAFinishedMessageWhenItIsTruncated) {
  DirtyMessage message;
  const Mark start = message.encoder.mark();
  message.encoder.Put(uint32_t{1});
  ASSERT_TRUE(message.encoder.Finish());
  message.encoder.Truncate(start);
  EXPECT_EQ(message.buf.size(), 0U);
}

TEST(Encoder, CommitsTheMiddleOfAReservation) {
  const std::string data = Pattern(24);
  for (size_t skipped = 0; skipped <= data.size(); ++skipped) {
    for (size_t used = 0; skipped + used <= data.size(); ++used) {
      DirtyMessage message({.scratch = 16, .pages = 4, .page_size = 7, .fragments = 8});
      const Reservation reservation = message.encoder.ReserveSpaceVec(data.size());
      Fill(reservation.fragments(), data);
      ASSERT_TRUE(message.encoder.Commit(reservation, skipped, used));
      message.encoder.Put(uint32_t{9});
      EXPECT_EQ(message.Finish(),
                data.substr(skipped, used) + std::string(-used % 4, 0) + Words({9}));
    }
  }
}

TEST(Encoder, ReservesWholeBlocksWhereThePagesAllow) {
  DirtyMessage message({.pages = 4, .page_size = 21});
  for (const iovec& fragment : message.encoder.ReserveSpaceVec(64, 8).fragments())
    EXPECT_EQ(fragment.iov_len, 16U);
  EXPECT_EQ(message.encoder.size(), 64U);
  EXPECT_EQ(DirtyMessage({.pages = 4, .page_size = 21}).encoder.ReserveSpaceVec(80, 8).size(), 80U);
}

TEST(Encoder, CopiesAShortPayloadUnlessASanitizerWouldSeeItDangle) {
  const auto is_borrowed = [](size_t size, size_t fragments) {
    const std::string data = Pattern(size);
    DirtyMessage message({.pages = 0, .fragments = fragments});
    message.encoder.Put(Payload(data));
    EXPECT_EQ(message.Finish().substr(4, size), data);
    return !message.buf.pages().empty();
  };
  EXPECT_TRUE(is_borrowed(65, 8));
  EXPECT_EQ(is_borrowed(64, 8), internal::kAddressSanitizer);
  EXPECT_EQ(is_borrowed(1, 8), internal::kAddressSanitizer);
  EXPECT_FALSE(is_borrowed(64, 2));
}

TEST(Encoder, RefusesMisuse) {
  const auto code_after = [](auto misuse) {
    DirtyMessage message;
    misuse(message.encoder);
    return message.encoder.error().code();
  };
  EXPECT_EQ(code_after([](Encoder& e) { e.Commit(e.ReserveSpaceVec(8), 9); }), ErrorCode::kMisuse);
  EXPECT_EQ(code_after([](Encoder& e) { e.Commit(e.ReserveSpaceVec(8), 5, 4); }),
            ErrorCode::kMisuse);
  EXPECT_EQ(code_after([](Encoder& e) { e.ReserveSpaceVec(8, 3); }), ErrorCode::kMisuse);
  EXPECT_EQ(code_after([](Encoder& e) { e.ReserveSpace(SIZE_MAX); }), ErrorCode::kOverLimit);
  EXPECT_EQ(code_after([](Encoder& e) { e.ReserveSpaceVec(SIZE_MAX); }), ErrorCode::kOverLimit);
  EXPECT_EQ(code_after([](Encoder& e) {
              for (size_t count = 0; count <= Encoder::kMaxOpenReservations; ++count)
                e.ReserveSpaceVec(4);
            }),
            ErrorCode::kOpenReservation);
  EXPECT_EQ(code_after([](Encoder& e) {
              const Mark early = e.mark();
              e.Put(uint32_t{1});
              const Mark late = e.mark();
              e.Truncate(early);
              e.Truncate(late);
            }),
            ErrorCode::kMisuse);
}

TEST(Encoder, KeepsTheFirstErrorWithItsOffsetAndField) {
  const std::vector<BoundedBytes<3>> names = {"abc", "abcd"};
  DirtyMessage message;
  message.encoder.Put("names", List<BoundedBytes<3>>(names));
  message.encoder.Put("handle", SmallOpaque<2>("abc"));
  EXPECT_EQ(message.Finish(), "offset 12, names[1]: length 4 exceeds its bound");
}

TEST(Encoder, RefusesValuesThatItCannotRepresent) {
  const auto error_of = [](const auto& value) {
    DirtyMessage message;
    message.encoder.Put(value);
    return message.encoder.error().code();
  };
  const std::array<uint32_t, 3> three = {};
  EXPECT_EQ(error_of(SmallOpaque<2>("abc")), ErrorCode::kTooLong);
  EXPECT_EQ(error_of(List<uint32_t, 2>(three)), ErrorCode::kTooLong);
  EXPECT_EQ(error_of(Bitmap{128}), ErrorCode::kBadValue);
}

TEST(List, AReferenceToTheFirstElementOutlivesItsIterator) {
  const std::string encoded = Words({2, 7, 8});
  List<uint32_t> list;
  ASSERT_TRUE(Decoder(encoded).Get(list));
  static_assert(!std::is_reference_v<decltype(*list.begin())>);
  const auto& first = *list.begin();
  const auto& second = *std::next(list.begin());
  uint32_t sum = 0;
  for (auto& element : list) sum += element;  // NOLINT: it need not say const
  EXPECT_EQ(first, 7U);
  EXPECT_EQ(second, 8U);
  EXPECT_EQ(sum, 15U);
}

TEST(Encoder, DoesNotCountFraming) {
  DirtyMessage message;
  const Slot<uint32_t> mark = message.encoder.ReserveFraming();
  message.encoder.SetLimit(4);
  message.encoder.Put(uint32_t{5});
  message.encoder.Patch(mark, 9);
  EXPECT_EQ(message.encoder.size(), 4U);
  EXPECT_EQ(message.Finish(), Words({9, 5}));
  EXPECT_EQ(message.buf.size(), 8U);
}

}  // namespace
}  // namespace nfsxdr::testing
