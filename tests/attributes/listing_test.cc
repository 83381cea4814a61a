// The builders of READDIR and LISTXATTRS, against replies put together by hand.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "gtest/gtest.h"
#include "nfsxdr/nfs4/listxattrs.h"
#include "nfsxdr/nfs4/readdir.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr uint32_t kItems = 9;
constexpr uint32_t kNoMaxcount = UINT32_MAX;
constexpr Room kFlat = {.scratch = 2048, .pages = 0, .fragments = 4};

// A short name follows a long one, so that an item could fit after one that did not.
std::string NameOf(uint32_t index) { return Pattern(index % 2 == 0 ? 37 + index : index, index); }

std::string Opaque(const std::string& bytes) {
  return Words({static_cast<uint32_t>(bytes.size())}) + bytes + std::string(-bytes.size() % 4, 0);
}

struct Built {
  Nfsstat4 status;
  uint32_t accepted;
};

// Offers every item, even after a refusal.
template <class Builder, class Add>
Built OfferAll(Builder builder, uint32_t items, bool at_end, Add add) {
  uint32_t accepted = 0;
  for (uint32_t index = 0; index < items; ++index) accepted += add(builder, index) ? 1 : 0;
  return {builder.Finish(at_end), accepted};
}

// Every third entry has an attribute that takes the longer path.
struct Readdir {
  static Built Build(Encoder& encoder, uint32_t maxcount, uint32_t items, bool at_end) {
    const Readdir4Args args = {.maxcount = maxcount, .attr_request = {Attr::kSize, Attr::kHidden}};
    const Verifier4 verifier = {std::byte{7}};
    return OfferAll(ReaddirBuilder(encoder, args, verifier), items, at_end,
                    [](ReaddirBuilder& builder, uint32_t index) {
                      Attributes attributes;
                      attributes.set_size(index);
                      attributes.set_mode(0755);
                      if (index % 3 == 2) attributes.set_hidden(true);
                      const std::string name = NameOf(index);
                      return builder.Add(index + 3, name, attributes);
                    });
  }

  static std::string Expected(uint32_t items, bool eof) {
    std::string bytes = Words({0x07000000, 0});
    for (uint32_t index = 0; index < items; ++index) {
      bytes += Words({1, 0, index + 3}) + Opaque(NameOf(index));
      bytes +=
          index % 3 == 2 ? Words({1, 0x2000010, 12, 0, index, 1}) : Words({1, 0x10, 8, 0, index});
    }
    return bytes + Words({0, eof});
  }
};

struct Listxattrs {
  static Built Build(Encoder& encoder, uint32_t maxcount, uint32_t items, bool at_end) {
    return OfferAll(ListxattrsBuilder(encoder, {.cookie = 50, .maxcount = maxcount}), items, at_end,
                    [](ListxattrsBuilder& builder, uint32_t index) {
                      const std::string name = NameOf(index);
                      return builder.Add(index + 51, name);
                    });
  }

  static std::string Expected(uint32_t items, bool eof) {
    std::string bytes = Words({0, 50 + items, items});
    for (uint32_t index = 0; index < items; ++index) bytes += Opaque(NameOf(index));
    return bytes + Words({eof});
  }
};

template <class Operation>
class Listing : public ::testing::Test {
 protected:
  static size_t FullSize() { return Operation::Expected(kItems, true).size(); }

  static uint32_t ItemsWithin(size_t size) {
    uint32_t items = 0;
    while (items < kItems && Operation::Expected(items + 1, false).size() <= size) ++items;
    return items;
  }

  // The reply follows a word, as it would follow the status.
  static void Expect(const Room& room, uint32_t maxcount, size_t room_left, Nfsstat4 if_none_fits) {
    SCOPED_TRACE("maxcount " + std::to_string(maxcount) + ", room " + std::to_string(room_left));
    DirtyMessage message(room);
    message.encoder.SetLimit(4 + room_left);
    message.encoder.Put(uint32_t{77});
    const Built built = Operation::Build(message.encoder, maxcount, kItems, true);
    const uint32_t items = ItemsWithin(std::min<size_t>(maxcount, room_left));
    EXPECT_EQ(built.accepted, items);
    EXPECT_EQ(message.encoder.limit(), 4 + room_left);
    ASSERT_EQ(built.status, items == 0 ? if_none_fits : Nfsstat4::kOk);
    if (items == 0) return;
    EXPECT_EQ(message.Finish(), Words({77}) + Operation::Expected(items, items == kItems));
  }
};

using Operations = ::testing::Types<Readdir, Listxattrs>;
TYPED_TEST_SUITE(Listing, Operations);

TYPED_TEST(Listing, HonoursEveryMaxcountToTheByte) {
  for (uint32_t maxcount = 0; maxcount <= this->FullSize() + 200; ++maxcount) {
    this->Expect(kFlat, maxcount, 2000, Nfsstat4::kToosmall);
    this->Expect({.scratch = 0, .pages = 12, .page_size = 101, .fragments = 16}, maxcount, 2000,
                 Nfsstat4::kToosmall);
  }
}

TYPED_TEST(Listing, ShrinksToEveryLimitOfTheEncoder) {
  for (size_t room_left = 0; room_left <= this->FullSize(); ++room_left) {
    this->Expect(kFlat, kNoMaxcount, room_left, Nfsstat4::kRepTooBig);
  }
}

TYPED_TEST(Listing, BlamesMaxcountWhenBothLimitsAreEqual) {
  this->Expect(kFlat, 40, 40, Nfsstat4::kToosmall);
  this->Expect(kFlat, 41, 40, Nfsstat4::kRepTooBig);
}

TYPED_TEST(Listing, ShrinksToEveryAmountOfMemory) {
  for (size_t size = 0; size <= this->FullSize(); ++size) {
    DirtyMessage message({.scratch = size, .pages = 0, .fragments = 1});
    const Built built = TypeParam::Build(message.encoder, kNoMaxcount, kItems, true);
    const uint32_t items = this->ItemsWithin(size);
    ASSERT_EQ(built.status, items == 0 ? Nfsstat4::kRepTooBig : Nfsstat4::kOk) << size;
    if (items == 0) continue;
    EXPECT_EQ(message.Finish(), TypeParam::Expected(items, items == kItems)) << size;
  }
}

TYPED_TEST(Listing, EndsWellWhenDescriptorsRunOut) {
  for (size_t page_size = 40; page_size <= 200; ++page_size) {
    DirtyMessage message({.scratch = 0, .pages = 8, .page_size = page_size, .fragments = 3});
    const Built built = TypeParam::Build(message.encoder, kNoMaxcount, kItems, true);
    ASSERT_EQ(built.status, Nfsstat4::kOk) << page_size;
    EXPECT_EQ(message.Finish(), TypeParam::Expected(built.accepted, built.accepted == kItems));
  }
}

TYPED_TEST(Listing, AnEmptyListNeedsSixteenBytes) {
  DirtyMessage enough(kFlat);
  EXPECT_EQ(TypeParam::Build(enough.encoder, 16, 0, true).status, Nfsstat4::kOk);
  EXPECT_EQ(enough.Finish(), TypeParam::Expected(0, true));
  DirtyMessage too_small(kFlat);
  EXPECT_EQ(TypeParam::Build(too_small.encoder, 15, 0, true).status, Nfsstat4::kToosmall);
  DirtyMessage full(kFlat);
  full.encoder.SetLimit(15);
  EXPECT_EQ(TypeParam::Build(full.encoder, 16, 0, true).status, Nfsstat4::kRepTooBig);
}

TYPED_TEST(Listing, TheCallerMayStopEarly) {
  DirtyMessage message(kFlat);
  EXPECT_EQ(TypeParam::Build(message.encoder, kNoMaxcount, 2, false).status, Nfsstat4::kOk);
  EXPECT_EQ(message.Finish(), TypeParam::Expected(2, false));
}

TEST(ReaddirBuilder, FailsOnAnEntryThatCannotBeEncoded) {
  const std::string too_long(kNfs4Fhsize + 1, 'h');
  DirtyMessage message(kFlat);
  ReaddirBuilder builder(message.encoder, {.maxcount = 1000, .attr_request = {Attr::kFilehandle}});
  Attributes attributes;
  EXPECT_TRUE(builder.Add(3, "good", attributes));
  attributes.set_filehandle(too_long);
  EXPECT_FALSE(builder.Add(4, "bad", attributes));
  EXPECT_EQ(builder.Finish(), Nfsstat4::kServerfault);
}

}  // namespace
}  // namespace nfsxdr::testing
