// READ_PLUS segments: alternating data and holes, encoded and decoded.

#include <cstdint>
#include <string>
#include <vector>

#include "benchmarks/codec/rows.h"
#include "benchmarks/codec/tirpc.h"
#include "benchmarks/support/comparison.h"
#include "benchmarks/support/paged.h"
#include "nfsxdr/nfsxdr.h"
#include "nfsxdr/testing/segment_floor.h"

namespace nfsxdr::bench {
namespace {

using testing::PlainSegment;

class Segments {
 public:
  Segments(size_t count, uint32_t length)
      : file_(count * length, std::byte{'d'}),
        scratch_(8 + 20 * count + 4),
        fragments_(2 + 2 * count),
        flat_(scratch_.size() + file_.size()) {
    for (size_t index = 0; index < count; ++index) {
      const bool is_data = index % 2 == 0;
      segments_.push_back({is_data ? &file_[index * length] : nullptr, length});
      read_plus_content& content = contents_.emplace_back();
      content.rpc_content = is_data ? NFS4_CONTENT_DATA : NFS4_CONTENT_HOLE;
      if (is_data) {
        content.read_plus_content_u.rpc_data = {index * length,
                                                {length, Chars(segments_.back().data)}};
      } else {
        content.read_plus_content_u.rpc_hole = {index * length, length};
      }
    }
  }

  FileRange range() const { return {0, file_.size()}; }

  std::span<const iovec> Encode() {
    XdrBuf buf({.scratch = scratch_, .fragments = fragments_});
    Encoder encoder(buf);
    SegmentWriter writer(encoder, {.count = static_cast<uint32_t>(file_.size())}, file_.size());
    for (const PlainSegment segment : segments_) {
      if (segment.data != nullptr) {
        writer.AppendData(Bytes(segment.data, segment.length));
      } else {
        writer.AppendHole(segment.length);
      }
    }
    if (writer.Finish() != Nfsstat4::kOk || !encoder.Finish()) return {};
    return buf.fragments();
  }

  std::span<const iovec> EncodeUnchecked() {
    return {fragments_.data(),
            testing::FloorEncodeSegments(0, segments_, true, scratch_.data(), fragments_.data())};
  }

  std::span<const std::byte> EncodeWithTirpc() {
    read_plus_res4 result = {TRUE, {static_cast<u_int>(contents_.size()), contents_.data()}};
    TirpcStream stream(flat_, XDR_ENCODE);
    xdr_read_plus_res4(stream.get(), &result);
    return stream.done();
  }

 private:
  std::vector<std::byte> file_;
  std::vector<PlainSegment> segments_;
  std::vector<read_plus_content> contents_;
  std::vector<std::byte> scratch_;
  std::vector<iovec> fragments_;
  std::vector<std::byte> flat_;
};

// Each decoder adds up every offset and length, and the first byte of each payload.
struct SegmentSum {
  void operator()(const Segment& segment) const {
    *sum += segment.offset + segment.length;
    if (!segment.is_hole) *sum += static_cast<uint64_t>((*segment.data.chunks()).front());
  }
  uint64_t* sum;
};

uint64_t Decode(const Bytes& reply, FileRange range) {
  uint64_t sum = 0;
  ReadPlusWalk read(range, range.length, SegmentSum{&sum});
  return DecodeReply(reply, 0, read).ok() && read.eof() ? sum : 0;
}

uint64_t DecodeThenWalk(const Bytes& reply, FileRange range) {
  uint64_t sum = 0;
  ReadPlus4Res result;
  return DecodeReply(reply, 0, result).ok() &&
                 WalkReadPlus(*result.if_resok4(), range, SegmentSum{&sum}).eof
             ? sum
             : 0;
}

uint64_t DecodeUnchecked(const std::byte* input) {
  uint64_t sum = 0;
  const bool eof = testing::FloorDecodeSegments(
      input, [&](uint64_t offset, uint64_t length, const std::byte* data) {
        sum += offset + length;
        if (data != nullptr) sum += static_cast<uint64_t>(*data);
      });
  return eof ? sum : 0;
}

uint64_t DecodeWithTirpc(std::span<const std::byte> input) {
  uint64_t sum = 0;
  read_plus_res4 result{};
  const bool decoded = xdr_read_plus_res4(TirpcStream(input, XDR_DECODE).get(), &result) != 0;
  for (const read_plus_content& content :
       std::span(result.rpr_contents.rpr_contents_val, result.rpr_contents.rpr_contents_len)) {
    if (content.rpc_content == NFS4_CONTENT_DATA) {
      const data4& data = content.read_plus_content_u.rpc_data;
      sum += data.d_offset + data.d_data.d_data_len + static_cast<uint8_t>(*data.d_data.d_data_val);
    } else {
      sum += content.read_plus_content_u.rpc_hole.di_offset +
             content.read_plus_content_u.rpc_hole.di_length;
    }
  }
  TirpcFree(xdr_read_plus_res4, result);
  return decoded && result.rpr_eof != 0 ? sum : 0;
}

struct Case {
  size_t count;
  uint32_t length;

  // Only segments of a real size have targets.
  double Target(double target) const { return length == 4096 ? target : 0; }
  std::string Name(const char* work) const {
    return "READ_PLUS " + std::to_string(count) + " x " + std::to_string(length) + " B: " + work;
  }
};

void EncodeRow(benchmark::State& state, Case which) {
  Segments segments(which.count, which.length);
  const std::vector<std::byte> wire = CopyOf(segments.EncodeWithTirpc());
  if (!Require(state, Bytes(segments.Encode()) == wire && Bytes(segments.EncodeUnchecked()) == wire,
               "the bytes differ"))
    return;
  Compare(state, [&] { return segments.Encode().size(); },
          {Floor(
               "floor", [&] { return segments.EncodeUnchecked().size(); }, which.Target(1.7)),
           Peer("libtirpc", [&] { return segments.EncodeWithTirpc().size(); })});
}

template <auto kDecode>
void DecodeRow(benchmark::State& state, Case which, double floor_target) {
  Segments segments(which.count, which.length);
  const std::vector<std::byte> reply = ReplyOf(NfsOpnum4::kReadPlus, segments.EncodeWithTirpc());
  const std::span<const std::byte> wire = std::span(reply).subspan(kReplyHeaders);
  const FileRange range = segments.range();
  const uint64_t sum = DecodeWithTirpc(wire);
  if (!Require(state,
               sum != 0 && kDecode(reply, range) == sum && DecodeUnchecked(wire.data()) == sum,
               "the values differ"))
    return;
  Compare(state, [&] { return kDecode(reply, range); },
          {Floor(
               "floor", [&] { return DecodeUnchecked(wire.data()); }, floor_target),
           Peer("libtirpc", [&] { return DecodeWithTirpc(wire); })});
}

}  // namespace

void AddSegmentRows() {
  for (const Case which : {Case{1, 4}, Case{16, 4}, Case{256, 4}, Case{256, 4096}}) {
    AddRow(which.Name("encode"), [=](auto& state) { EncodeRow(state, which); });
    AddRow(which.Name("decode"),
           [=](auto& state) { DecodeRow<Decode>(state, which, which.Target(1.3)); });
    if (which.count != 256) continue;
    AddRow(which.Name("decode, check, then walk"),
           [=](auto& state) { DecodeRow<DecodeThenWalk>(state, which, 0); });
    AddRow(which.Name("decode from 4 KiB pages"), [=](auto& state) {
      Segments segments(which.count, which.length);
      const FileRange range = segments.range();
      const std::vector<std::byte> reply = ReplyOf(NfsOpnum4::kReadPlus, segments.Encode());
      ComparePaged(
          state, reply, [=](const Bytes& input) { return Decode(input, range); },
          which.Target(1.6));
    });
  }
}

}  // namespace nfsxdr::bench
