#include "tests/xdr/buffer_model.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "nfsxdr/xdr/text.h"
#include "nfsxdr/xdr/xdr.h"

namespace nfsxdr::testing {
namespace {

constexpr char kStale = '\xee';
constexpr char kExternalByte = 'X';
constexpr size_t kMaxOperations = 48;

std::string Word(uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::string Padded(std::string bytes) {
  bytes.resize((bytes.size() + 3) / 4 * 4);
  return bytes;
}

class Model {
 public:
  explicit Model(std::span<const uint8_t> script)
      : script_(script), ample_(Pick(3) == 0), buf_(ChooseMemory()), encoder_(buf_) {
    if (Pick(3) == 0) encoder_.SetLimit(limit_ = Pick(256) * 4 + Pick(4));
  }

  BufferModelOutcome Run() {
    for (size_t step = 0; step < kMaxOperations && !script_.empty() && outcome_.fault.empty();
         ++step) {
      Step();
      Expect(encoder_.ok() == !failed_, "the error state differs");
      if (!failed_) Expect(encoder_.size() == expected_.size(), "the size differs");
    }
    if (failed_ && !marks_.empty()) Truncate(marks_.size() - 1);
    while (!open_.empty() && Pick(16) != 1) Commit(Pick(open_.size()), /*whole=*/true);
    CheckMessage();
    return outcome_;
  }

 private:
  // Each remembers its place in the order of operations, by which it is dropped.
  struct Marked {
    size_t order;
    Mark mark;
    size_t size;
  };
  struct Open {
    size_t order;
    Reservation reservation;
    size_t offset;
  };
  struct Patchable {
    size_t order;
    Slot<uint32_t> slot;
    size_t offset;
  };
  struct Unfilled {
    size_t order;
    std::span<std::byte> space;
    size_t offset;
  };

  size_t Pick(size_t choices) {
    if (script_.empty()) return 0;
    const uint8_t byte = script_.front();
    script_ = script_.subspan(1);
    return byte % choices;
  }
  size_t PickSize() { return Pick(4) == 0 ? Pick(256) : Pick(24); }

  // Exact allocations, so that a sanitizer sees any overrun.
  std::span<std::byte> Allocate(size_t size) {
    return std::as_writable_bytes(std::span(blocks_.emplace_back(size, kStale)));
  }

  XdrMemory ChooseMemory() {
    const std::span<std::byte> scratch = Allocate(ample_ ? Pick(256) : PickSize());
    for (size_t count = ample_ ? 128 : Pick(24); count != 0; --count) {
      const std::span<std::byte> page = Allocate(ample_          ? 300 + count % 7
                                                 : Pick(16) == 0 ? 5000
                                                                 : PickSize());
      pages_.push_back({page.data(), page.size()});
    }
    descriptors_.resize(ample_ ? 512 : Pick(40));
    externals_.resize(ample_ ? kMaxOperations : Pick(3));
    page_base_ = Pick(2) * PickSize();
    return {.scratch = scratch,
            .fragments = descriptors_,
            .pages = pages_,
            .page_base = page_base_,
            .externals = externals_};
  }

  std::string Fresh(size_t size) {
    std::string bytes(size, 0);
    for (char& byte : bytes) byte = static_cast<char>(1 + counter_++ % 200);
    return bytes;
  }

  // A copy that lasts, in up to three fragments.
  Bytes Scattered(const std::string& bytes) {
    std::vector<iovec>& pieces = piece_lists_.emplace_back();
    for (size_t offset = 0, left = 1 + Pick(3); left != 0; --left) {
      const size_t size = left == 1 ? bytes.size() - offset : Pick(bytes.size() - offset + 1);
      const std::span<std::byte> piece = Allocate(size);
      Bytes(bytes).Slice(offset, size).CopyTo(piece);
      pieces.push_back({piece.data(), size});
      offset += size;
    }
    return pieces;
  }

  void Expect(bool holds, const char* what) {
    if (!holds && outcome_.fault.empty()) {
      outcome_.fault = std::string(what) + " after operation " + std::to_string(order_) + "; " +
                       ToString(encoder_.error());
    }
  }

  // Lack of memory is the one outcome that the model cannot foretell, unless memory is ample.
  bool Appended(const std::string& bytes) {
    const bool over_limit = expected_.size() + bytes.size() > limit_;
    if (!failed_ && !encoder_.ok()) {
      Expect(over_limit || (!ample_ && encoder_.error().code() != ErrorCode::kOverLimit),
             "it failed with room to spare");
    }
    failed_ = failed_ || over_limit || !encoder_.ok();
    if (!failed_) expected_ += bytes;
    return !failed_;
  }

  void Step() {
    ++order_;
    switch (Pick(14)) {
      case 0:
        encoder_.Put(++counter_);
        Appended(Word(counter_));
        break;
      case 1:
        PutOpaque<Bytes>();
        break;
      case 2:
        PutOpaque<Payload>();
        break;
      case 3:
        Attach();
        break;
      case 4:
        AttachExternal();
        break;
      case 5:
        ReserveSpace();
        break;
      case 6:
      case 7:
        ReserveSpaceVec();
        break;
      case 8:
        if (!open_.empty()) Commit(Pick(open_.size()), Pick(2) == 0);
        break;
      case 9:
        ReserveSlot();
        break;
      case 10:
        FillLate();
        break;
      case 11:
        if (!failed_) marks_.push_back({order_, encoder_.mark(), expected_.size()});
        break;
      case 12:
        if (!marks_.empty()) Truncate(Pick(marks_.size()));
        break;
      default:
        if (stale_) Expect(!encoder_.Commit(*stale_, 0), "a dead reservation was committed");
    }
  }

  template <class Opaque>
  void PutOpaque() {
    const std::string bytes = Fresh(PickSize());
    encoder_.Put(Opaque(Scattered(bytes)));
    Appended(Word(static_cast<uint32_t>(bytes.size())) + Padded(bytes));
  }

  void Attach() {
    const std::string bytes = Fresh(PickSize());
    encoder_.Attach(Scattered(bytes));
    Appended(Padded(bytes));
  }

  void AttachExternal() {
    const auto length = static_cast<uint32_t>(PickSize());
    encoder_.Attach(ExternalPayload{.handle = 7, .offset = length, .length = length});
    Appended(Padded(std::string(length, kExternalByte)));
  }

  void ReserveSpace() {
    const size_t offset = expected_.size();
    const size_t size = PickSize();
    const std::span<std::byte> space = encoder_.ReserveSpace(size);
    if (Appended(Padded(std::string(size, 0)))) unfilled_.push_back({order_, space, offset});
    Expect(space.size() == (failed_ ? 0 : size), "the reserved space has the wrong size");
  }

  void ReserveSlot() {
    const size_t offset = expected_.size();
    const Slot<uint32_t> slot = encoder_.ReserveSlot<uint32_t>();
    if (Appended(Word(0))) slots_.push_back({order_, slot, offset});
  }

  // Writes through pointers that were handed out long ago.
  void FillLate() {
    if (!slots_.empty()) {
      const Patchable& late = slots_[Pick(slots_.size())];
      encoder_.Patch(late.slot, ++counter_);
      expected_.replace(late.offset, 4, Word(counter_));
    }
    if (!unfilled_.empty()) {
      const Unfilled& late = unfilled_[Pick(unfilled_.size())];
      const std::string bytes = Fresh(late.space.size());
      Bytes(bytes).CopyTo(late.space);
      expected_.replace(late.offset, bytes.size(), bytes);
    }
  }

  void ReserveSpaceVec() {
    const size_t offset = expected_.size();
    const size_t size = PickSize();
    const size_t align = size_t{1} << Pick(5);
    const Reservation reservation = encoder_.ReserveSpaceVec(size, align);
    if (!Appended(Padded(std::string(size, 0)))) return;
    Expect(Bytes(reservation.fragments()).size() == size, "the reserved pages have the wrong size");
    for (const iovec& fragment : reservation.fragments()) {
      Expect(reinterpret_cast<uintptr_t>(fragment.iov_base) % align == 0,
             "a fragment is not aligned");
    }
    open_.push_back({order_, reservation, offset});
  }

  void Commit(size_t index, bool whole) {
    const Open open = open_[index];
    open_.erase(open_.begin() + static_cast<ptrdiff_t>(index));
    stale_ = open.reservation;
    const std::string bytes =
        Fresh(whole ? open.reservation.size() : Pick(open.reservation.size() + 1));
    Bytes left(bytes);
    for (const iovec& fragment : open.reservation.fragments()) {
      left =
          left.Slice(left.CopyTo({static_cast<std::byte*>(fragment.iov_base), fragment.iov_len}));
    }
    encoder_.Commit(open.reservation, bytes.size());
    if (bytes.size() == open.reservation.size()) {
      expected_.replace(open.offset, bytes.size(), bytes);
    } else {
      ++outcome_.short_commits;
      DropAfter(open.order, open.offset);
      Appended(Padded(bytes));
    }
  }

  void Truncate(size_t index) {
    ++outcome_.truncations;
    const Marked marked = marks_[index];
    encoder_.Truncate(marked.mark);
    DropAfter(marked.order, marked.size);
  }

  void DropAfter(size_t order, size_t size) {
    const auto later = [&](const auto& item) { return item.order > order; };
    if (!open_.empty() && later(open_.back())) stale_ = open_.back().reservation;
    std::erase_if(marks_, later);
    std::erase_if(open_, later);
    std::erase_if(slots_, later);
    std::erase_if(unfilled_, later);
    expected_.resize(size);
    failed_ = false;
  }

  std::string Sent(std::span<const iovec> fragments, size_t& externals) {
    std::string sent;
    for (const iovec& fragment : fragments) {
      Expect(fragment.iov_len != 0, "a fragment is empty");
      if (fragment.iov_base != nullptr) {
        sent.append(static_cast<const char*>(fragment.iov_base), fragment.iov_len);
      } else {
        Expect(externals < buf_.externals().size() &&
                   buf_.externals()[externals].offset == fragment.iov_len,
               "a fragment has the wrong external payload");
        ++externals;
        sent.append(fragment.iov_len, kExternalByte);
      }
    }
    return sent;
  }

  void CheckMessage() {
    outcome_.finished = encoder_.Finish();
    Expect(outcome_.finished == (!failed_ && open_.empty()), "Finish() gave the wrong answer");
    if (!outcome_.finished) expected_.clear();
    size_t externals = 0;
    std::string sent = Sent(buf_.head(), externals);
    sent += Sent(buf_.pages(), externals);
    sent += Sent(buf_.tail(), externals);
    Expect(sent == expected_ && buf_.size() == sent.size(), "the bytes differ");
    Expect(externals == buf_.externals().size(), "an external payload is not sent");
    const Bytes before_base = Bytes(pages_).Slice(0, page_base_);
    Expect(ToString(before_base) == std::string(before_base.size(), kStale),
           "bytes before the page base changed");
  }

  std::span<const uint8_t> script_;
  std::deque<std::vector<char>> blocks_;
  std::deque<std::vector<iovec>> piece_lists_;
  std::vector<iovec> pages_;
  std::vector<iovec> descriptors_;
  std::vector<ExternalPayload> externals_;
  size_t page_base_ = 0;
  bool ample_;
  XdrBuf buf_;
  Encoder encoder_;

  std::string expected_;
  size_t limit_ = SIZE_MAX;
  bool failed_ = false;
  size_t order_ = 0;
  uint32_t counter_ = 0;
  std::vector<Marked> marks_;
  std::vector<Open> open_;
  std::vector<Patchable> slots_;
  std::vector<Unfilled> unfilled_;
  std::optional<Reservation> stale_;
  BufferModelOutcome outcome_;
};

}  // namespace

BufferModelOutcome RunBufferModel(std::span<const uint8_t> script) { return Model(script).Run(); }

}  // namespace nfsxdr::testing
