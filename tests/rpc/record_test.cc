#include "nfsxdr/rpc/record.h"

#include <gtest/gtest.h>
#include <rpc/rpc.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "nfsxdr/proto/nfs4.h"
#include "nfsxdr/rpc/header.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

using Records = std::vector<std::string>;

std::string Fragment(const std::string& body, bool last) {
  return Words({(last ? 0x80000000 : 0) | static_cast<uint32_t>(body.size())}) + body;
}

std::string Noise(size_t size, std::mt19937& random) {
  std::string text(size, '\0');
  for (char& c : text) c = static_cast<char>(random());
  return text;
}

// The three ways to read a stream. Each gives its records, and then the error if there is one.

Records ReceiveInPlace(const std::string& stream, size_t step, RecordLimits limits = {}) {
  RecordReader reader(limits);
  Records records;
  std::string record;
  for (size_t at = 0; at < stream.size() && reader.ok();) {
    const size_t count = std::min({step, reader.wanted(), stream.size() - at});
    if (reader.mark_buffer().empty()) {
      record.append(stream, at, count);
    } else {
      std::memcpy(reader.mark_buffer().data(), &stream[at], count);
    }
    at += count;
    if (reader.Received(count)) {
      EXPECT_EQ(reader.record_size(), record.size());
      records.push_back(std::exchange(record, {}));
    }
  }
  if (!reader.Finish()) records.push_back(ToString(reader.error()));
  return records;
}

Records ReadBuffered(const std::string& stream, size_t step, RecordLimits limits = {}) {
  RecordReader reader(limits);
  Records records;
  std::string record;
  for (size_t at = 0; at < stream.size(); at += step) {
    const std::string buffer = stream.substr(at, step);
    for (Bytes input = buffer; !input.empty();) {
      const RecordPiece piece = reader.Read(input);
      record += ToString(piece.body);
      if (piece.ends_record) records.push_back(std::exchange(record, {}));
    }
  }
  if (!reader.Finish()) records.push_back(ToString(reader.error()));
  return records;
}

Records ReadFromMemory(const Bytes& stream, RecordLimits limits = {}, size_t descriptors = 1024) {
  std::vector<iovec> pieces(descriptors);
  RecordStream source(stream, pieces, limits);
  Records records;
  while (const auto record = source.Next()) records.push_back(ToString(*record));
  EXPECT_FALSE(source.Next().has_value());
  if (!source.ok()) records.push_back(ToString(source.error()));
  return records;
}

void ExpectRecords(const std::string& stream, const Records& expected, RecordLimits limits = {}) {
  for (size_t step = 1; step <= stream.size(); ++step) {
    SCOPED_TRACE(step);
    ASSERT_EQ(ReceiveInPlace(stream, step, limits), expected);
    ASSERT_EQ(ReadBuffered(stream, step, limits), expected);
    ASSERT_EQ(ReadFromMemory(Pieces(stream, step).bytes(), limits), expected);
  }
}

TEST(RecordReader, AReplyWhoseXidIsAFragmentOfItsOwn) {
  ExpectRecords(Words({4, 0xabcd, 0x80000014, 1, 0, 0, 0, 0}),
                {Encoded(ReplyHeader{.xid = 0xabcd})});
}

TEST(RecordReader, FragmentsMayBeEmptyOrOfOddLength) {
  ExpectRecords(Fragment("", false) + Fragment("abc", false) + Fragment("d", false) +
                    Fragment("", true) + Fragment("", true) + Fragment("xyz12", true),
                {"abcd", "", "xyz12"});
  EXPECT_EQ(ReadFromMemory({}), Records());
}

TEST(RecordReader, RandomStreams) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::string stream;
    Records records(1 + random() % 4);
    for (std::string& record : records) {
      for (bool last = false; !last;) {
        last = random() % 3 == 0;
        const std::string body = Noise(random() % 12, random);
        record += body;
        stream += Fragment(body, last);
      }
    }
    ExpectRecords(stream, records);
  }
}

TEST(RecordReader, AMebibyteWriteThatLibtirpcCutIntoHundredsOfFragments) {
  std::mt19937 random(2);
  const std::string data = Noise(1 << 20, random);
  std::string call = Encoded(CallHeader{.xid = 1}, Write4Args{.offset = 8});
  call.replace(call.size() - 4, 4, Words({1 << 20}) + data);

  std::string stream;
  XDR xdr;
  xdrrec_create(&xdr, 2052, 0, &stream, nullptr, [](void* to, void* bytes, int size) {
    static_cast<std::string*>(to)->append(static_cast<char*>(bytes), size);
    return size;
  });
  xdr.x_op = XDR_ENCODE;
  ASSERT_TRUE(xdr_opaque(&xdr, call.data(), call.size()) && xdrrec_endofrecord(&xdr, TRUE));
  xdr_destroy(&xdr);
  ASSERT_EQ(stream.size(), call.size() + 513 * kRecordMarkSize);

  EXPECT_TRUE(ReceiveInPlace(stream, 1500) == Records{call});
  EXPECT_TRUE(ReadBuffered(stream, 1500) == Records{call});

  std::vector<iovec> pieces(513);
  Decoder decoder(RecordStream(stream, pieces).Next().value());
  CallHeader header;
  Write4Args write;
  ASSERT_TRUE(decoder.Get(header) && decoder.Get(write) && decoder.Finish());
  EXPECT_TRUE(write.data == Bytes(data));
  EXPECT_EQ(pieces[1].iov_base, &stream[2056]);

  EXPECT_EQ(ReadFromMemory(stream, {}, 260),
            Records{"offset 535572, fragment: the buffer has no descriptors for 2048 more bytes"});
}

TEST(RecordReader, LimitsApplyToEachWholeRecord) {
  const std::string record = Fragment("abc", false) + Fragment("", false) + Fragment("de", true);
  ExpectRecords(record + record, {"abcde", "abcde"}, {.max_size = 5, .max_fragments = 3});
  ExpectRecords(record, {"offset 11, record_size: length 5 exceeds its bound"}, {.max_size = 4});
  ExpectRecords(record, {"offset 11, fragment_count: length 3 exceeds its bound"},
                {.max_fragments = 2});
}

TEST(RecordReader, TheDefaultLimitsStopEndlessInput) {
  ExpectRecords(Words({0xffffffff}),
                {"offset 0, record_size: length 2147483647 exceeds its bound"});
  EXPECT_EQ(ReadBuffered(std::string(100000, '\0'), 4096),
            Records{"offset 65536, fragment_count: length 16385 exceeds its bound"});
}

TEST(RecordReader, AStreamThatEndsInsideARecord) {
  const std::string whole = Fragment("ok", true);
  ExpectRecords(whole + "\x80",
                {"ok", "offset 7, record_mark: input ends 3 or more bytes too early"});
  ExpectRecords(whole + Words({0x80000009}) + "ab",
                {"ok", "offset 12, fragment: input ends 7 or more bytes too early"});
  ExpectRecords(whole + Fragment("", false),
                {"ok", "offset 10, record_mark: input ends 4 or more bytes too early"});
}

TEST(RecordReader, KnowsTheSizeOnceTheLastMarkIsIn) {
  const std::string stream = Fragment("abc", false) + Words({0x80000100});
  RecordReader reader;
  Bytes input = stream;
  reader.Read(input);
  EXPECT_FALSE(reader.size_is_final());
  reader.Read(input);
  EXPECT_TRUE(reader.size_is_final());
  EXPECT_EQ(reader.record_size(), 259U);
  EXPECT_EQ(reader.wanted(), 256U);
  EXPECT_EQ(reader.offset(), 11U);
}

TEST(RecordReader, MoreThanWasWantedIsMisuse) {
  RecordReader reader;
  EXPECT_FALSE(reader.Received(5));
  EXPECT_EQ(reader.error().code(), ErrorCode::kMisuse);
  EXPECT_EQ(reader.wanted(), 0U);
  EXPECT_TRUE(reader.mark_buffer().empty());
}

TEST(RecordStream, ARecordOfOneFragmentNeedsNoDescriptors) {
  const std::string cut = Words({0x80000009}) + "ab";
  const std::string stream = Fragment("abcdef", true) + cut;
  const Pieces split(stream, 7);
  RecordStream source(split.bytes(), {});
  EXPECT_EQ(ToString(source.Next().value()), "abcdef");
  EXPECT_FALSE(source.Next().has_value());
  EXPECT_EQ(ToString(source.rest()), cut);
}

TEST(FinishRecord, LibtirpcReadsItAndTheLimitLeavesTheMarkOut) {
  const std::string data(100, 'd');
  InlineXdrBuf<64> buf;
  Encoder encoder(buf);
  encoder.SetLimit(104);
  const auto mark = BeginRecord(encoder);
  encoder.Put(Payload(data));
  ASSERT_TRUE(FinishRecord(encoder, mark));
  ASSERT_EQ(ToString(buf.bytes()), Words({0x80000068, 100}) + data);

  Bytes unread = buf.bytes();
  XDR xdr;
  const auto read = [](void* from, void* to, int size) {
    Bytes& rest = *static_cast<Bytes*>(from);
    const size_t count = rest.CopyTo({static_cast<std::byte*>(to), static_cast<size_t>(size)});
    rest = rest.Slice(count);
    return count == 0 ? -1 : static_cast<int>(count);
  };
  xdrrec_create(&xdr, 0, 0, &unread, read, nullptr);
  xdr.x_op = XDR_DECODE;
  char text[101];
  char* start = text;
  ASSERT_TRUE(xdrrec_skiprecord(&xdr) && xdr_string(&xdr, &start, 100));
  EXPECT_EQ(text, data);
  EXPECT_TRUE(xdrrec_eof(&xdr));
  xdr_destroy(&xdr);
}

TEST(FinishRecord, RefusesAMarkThatIsNotTheFirstWord) {
  const auto expect_misuse = [](auto encode) {
    InlineXdrBuf<64> buf;
    Encoder encoder(buf);
    EXPECT_FALSE(FinishRecord(encoder, encode(encoder)));
    EXPECT_EQ(encoder.error().code(), ErrorCode::kMisuse);
    EXPECT_EQ(buf.size(), 0U);
  };
  expect_misuse([](Encoder& encoder) {
    encoder.Put(true);
    return BeginRecord(encoder);
  });
  expect_misuse([](Encoder& encoder) {
    static_cast<void>(BeginRecord(encoder));
    return BeginRecord(encoder);
  });
  expect_misuse([](Encoder& encoder) {
    const Mark empty = encoder.mark();
    const auto mark = BeginRecord(encoder);
    encoder.Truncate(empty);
    encoder.Put(true);
    return mark;
  });
}

}  // namespace
}  // namespace nfsxdr::testing
