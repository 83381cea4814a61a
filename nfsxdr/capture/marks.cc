#include "nfsxdr/capture/marks.h"

#include <algorithm>
#include <array>

namespace nfsxdr::capture {
namespace {

constexpr uint32_t kLastFragment = 0x80000000;

// Reads a header's words until one is wrong or missing, and gives zeros from then on.
class HeaderReader {
 public:
  HeaderReader(ByteSpan message, bool is_whole) : message_(message), is_whole_(is_whole) {}

  uint32_t Word(uint32_t least = 0, uint32_t most = UINT32_MAX) {
    if (!Skip(4)) return 0;
    const uint32_t word = internal::WordAt(message_, offset_ - 4);
    if (word >= least && word <= most) return word;
    fit_ = Fit::kNo;
    return 0;
  }

  // IANA's flavours are below 16, but for a few near 300000 and 390000.
  void Auth() {
    const uint32_t flavor = Word(0, 399999);
    if (flavor >= 16 && flavor < 300000) fit_ = Fit::kNo;
    Skip((Word(0, 400) + 3) & ~3U);
  }

  Fit fit() const { return fit_; }

 private:
  bool Skip(size_t size) {
    if (fit_ != Fit::kYes) return false;
    offset_ += size;
    if (offset_ > message_.size()) fit_ = is_whole_ ? Fit::kNo : Fit::kSoFar;
    return fit_ == Fit::kYes;
  }

  ByteSpan message_;
  bool is_whole_;
  size_t offset_ = 0;
  Fit fit_ = Fit::kYes;
};

}  // namespace

Fragment TakeFragment(ByteSpan& rest) {
  if (rest.size() < kMarkSize) {
    rest = rest.last(0);
    return {.data = rest};
  }
  const uint32_t mark = internal::WordAt(rest, 0);
  const size_t length = mark & ~kLastFragment;
  const ByteSpan data = rest.subspan(kMarkSize, std::min(length, rest.size() - kMarkSize));
  rest = rest.subspan(kMarkSize + data.size());
  return {data, static_cast<uint32_t>(length - data.size()), (mark & kLastFragment) != 0, true};
}

std::vector<std::byte> JoinFragments(ByteSpan bytes, size_t limit) {
  std::vector<std::byte> message;
  message.reserve(std::min(bytes.size(), limit));
  for (Fragment fragment; !bytes.empty() && !fragment.is_last && message.size() < limit;) {
    fragment = TakeFragment(bytes);
    internal::Append(message,
                     fragment.data.first(std::min(fragment.data.size(), limit - message.size())));
  }
  return message;
}

RecordExtent MeasureRecord(ByteSpan bytes, size_t max_fragments) {
  RecordExtent extent;
  ByteSpan rest = bytes;
  while (!rest.empty() && !extent.tail.is_last && extent.fragments < max_fragments) {
    extent.tail_offset = bytes.size() - rest.size();
    extent.tail = TakeFragment(rest);
    ++extent.fragments;
    if (extent.tail.data.empty() && !rest.empty()) ++extent.empty_fragments;
  }
  extent.size = bytes.size() - rest.size();
  return extent;
}

HeaderGuess GuessMessage(ByteSpan message, bool is_whole) {
  constexpr uint32_t kFirstTransientProgram = 0x40000000;
  HeaderReader reader(message, is_whole);
  HeaderGuess guess = {.has_xid = message.size() >= 12, .xid = reader.Word()};
  guess.is_reply = reader.Word(0, 1) == 1;
  if (!guess.is_reply) {
    reader.Word(2, 2);  // rpcvers
    guess.is_callback = reader.Word(1) >= kFirstTransientProgram;
    reader.Word();  // vers
    reader.Word();  // proc
    reader.Auth();
    reader.Auth();
  } else if (reader.Word(0, 1) == 0) {
    reader.Auth();
    reader.Word(0, 5);  // accept_stat
  } else {
    // A refusal has two versions, or an auth_stat, and nothing after them.
    const bool is_mismatch = reader.Word(0, 1) == 0;
    reader.Word(1, 32);
    if (message.size() > (is_mismatch ? 24 : 20)) return {};
  }
  guess.fit = reader.fit();
  return guess;
}

HeaderGuess GuessRecord(ByteSpan bytes) {
  const Fragment first = MeasureRecord(bytes, 1).tail;
  if (first.is_last || first.missing != 0 || first.data.size() >= kMaxRpcHeader) {
    constexpr size_t kLeastMessage = 20;
    if (first.is_last && first.data.size() + first.missing < kLeastMessage) return {};
    return GuessMessage(first.data, first.is_last && first.missing == 0);
  }
  std::array<std::byte, kMaxRpcHeader> header;
  size_t size = 0;
  size_t empty = 0;
  Fragment fragment;
  while (!bytes.empty() && !fragment.is_last && size < header.size()) {
    fragment = TakeFragment(bytes);
    if (fragment.data.empty() && !bytes.empty() && ++empty > kMostEmptyFragments) break;
    const size_t count = std::min(fragment.data.size(), header.size() - size);
    std::copy_n(fragment.data.begin(), count, header.begin() + size);
    size += count;
  }
  return GuessMessage(ByteSpan(header).first(size),
                      empty > kMostEmptyFragments || (fragment.is_last && fragment.missing == 0));
}

}  // namespace nfsxdr::capture
