// The work of cutting a stream into records stays linear, whatever the stream holds.

#include "nfsxdr/capture/splitter.h"

#include <cstdint>
#include <vector>

#include "gtest/gtest.h"

namespace nfsxdr::capture {
namespace {

using Stream = std::vector<std::byte>;

constexpr uint32_t kLastBit = 0x80000000;

// A mark, and the 40 bytes of a NULL call.
void AppendCall(Stream& stream, uint32_t mark, uint32_t xid) {
  for (const uint32_t word : {mark, xid, 0U, 2U, 100003U, 4U, 0U, 0U, 0U, 0U, 0U}) {
    internal::AppendWord(stream, word);
  }
}

Stream FragmentsThatLookLikeCalls(std::string_view start, uint32_t length = 40) {
  Stream stream;
  internal::Append(stream, internal::AsBytes(start));
  for (uint32_t xid = 1; xid <= 60000; ++xid) AppendCall(stream, length, xid);
  return stream;
}

// Gives it to a splitter `piece` bytes at a time, and returns the steps for each byte.
double StepsPerByte(const Stream& stream, Splitter::Source source, size_t piece) {
  struct : Splitter::Output {
    void OnRecord(ByteSpan wire, uint64_t, Damage, uint64_t) override { bytes += wire.size(); }
    void OnGap(Gap gap) override { bytes += gap.skipped; }
    size_t bytes = 0;
  } output;
  Splitter splitter(source, output);
  for (size_t end = piece; end < stream.size(); end += piece) {
    splitter.Split(ByteSpan(stream).first(end).subspan(splitter.offset()), Splitter::Then::kMore);
  }
  splitter.Split(ByteSpan(stream).subspan(splitter.offset()), Splitter::Then::kEnd);
  EXPECT_EQ(output.bytes, stream.size());
  return static_cast<double>(splitter.steps()) / static_cast<double>(stream.size());
}

TEST(Splitter, IsLinearInFragmentsThatLookLikeCalls) {
  // With a length of 84, two chains of fragments are interleaved.
  for (const Stream& stream : {FragmentsThatLookLikeCalls("xyz"), FragmentsThatLookLikeCalls(""),
                               FragmentsThatLookLikeCalls("xyz", 84)}) {
    EXPECT_LT(StepsPerByte(stream, Splitter::Source::kSaved, SIZE_MAX), 20);
    EXPECT_LT(StepsPerByte(stream, Splitter::Source::kCapturedFromStart, 44), 20);
  }
}

TEST(Splitter, IsLinearInRecordsThatAllPointToOneLongChain) {
  constexpr uint32_t kCount = 5000;
  constexpr uint32_t kSize = 92;
  Stream stream;
  for (uint32_t i = 0; i < kCount; ++i) {
    AppendCall(stream, kLastBit | 84, 1 + i);
    AppendCall(stream, kLastBit | ((kCount - i) * kSize - 48), 0x50505050);
    internal::AppendWord(stream, UINT32_MAX);
  }
  for (uint32_t i = 0; i < 20000; ++i) AppendCall(stream, kLastBit | 40, 0x60606060);
  stream.resize(stream.size() + 64, std::byte{0xff});
  EXPECT_LT(StepsPerByte(stream, Splitter::Source::kSaved, SIZE_MAX), 20);
}

}  // namespace
}  // namespace nfsxdr::capture
