#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tests/pnfs/models.h"
#include "tests/pnfs/samples.h"
#include "tests/support/require.h"
#include "tests/support/wire.h"

namespace nfsxdr::testing {
namespace {

constexpr size_t kSector = 512;
constexpr size_t kDeviceSectors = 256;
constexpr char kJunk = '\xff';  // in no Pattern()

// A device, a leaf and a sector of it.
using Place = std::tuple<uint32_t, uint32_t, uint64_t>;

// A random topology, and the place of each sector of its root, found by dealing sectors out.
class ModelDevice {
 public:
  ModelDevice(Entropy& entropy, Samples& samples, uint32_t id)
      : entropy_(entropy), samples_(samples), id_(id) {
    places = Make(kDeviceSectors, 3);
  }

  std::vector<PnfsBlockVolume4> volumes;
  std::vector<uint64_t> sizes;
  std::vector<Place> places;

 private:
  uint32_t Last() const { return static_cast<uint32_t>(volumes.size() - 1); }

  std::vector<Place> Make(size_t count, int depth) {
    std::vector<Place> made;
    PnfsBlockVolume4 volume = Samples::Leaf();
    const uint64_t kind = depth == 0 ? 0 : entropy_.UpTo(3);
    const size_t unit = 1 + entropy_.UpTo(3);
    const size_t width = 1 + entropy_.UpTo(2);
    if (kind == 0) {
      for (size_t sector = 0; sector < count; ++sector)
        made.emplace_back(id_, volumes.size(), sector);
    } else if (kind == 1 && count > 1) {
      made = Make(1 + entropy_.UpTo(count - 2), depth - 1);
      const uint32_t first = Last();
      for (const Place& place : Make(count - made.size(), depth - 1)) made.push_back(place);
      volume = samples_.Concat({first, Last()});
    } else if (kind == 2 && count % (unit * width) == 0) {
      std::vector<std::vector<Place>> members;
      std::vector<uint32_t> indices;
      while (members.size() < width) {
        members.push_back(Make(count / width, depth - 1));
        indices.push_back(Last());
      }
      for (size_t row = 0; made.size() < count; row += unit) {
        for (const auto& member : members)
          made.insert(made.end(), member.data() + row, member.data() + row + unit);
      }
      volume = samples_.Stripe(unit * kSector, indices);
    } else {
      const std::vector<Place> whole = Make((count + unit + 11) / 12 * 12, depth - 1);
      made.assign(whole.data() + unit, whole.data() + unit + count);
      volume = Samples::Slice(Last(), unit * kSector, count * kSector);
    }
    volumes.push_back(volume);
    sizes.push_back(kind == 0 ? count * kSector : 0);
    return made;
  }

  Entropy& entropy_;
  Samples& samples_;
  uint32_t id_;
};

class DiskModel {
 public:
  explicit DiskModel(Entropy& entropy)
      : entropy_(entropy),
        type_(entropy.OneIn(2) ? Layouttype4::kScsi : Layouttype4::kBlockVolume),
        block_(kSector << entropy.UpTo(2)),
        begin_(entropy.UpTo(2) * block_),
        sectors_(begin_ / kSector),
        devices_{{entropy, samples_, 0}, {entropy, samples_, 1}} {
    MakeLayout();
    size_ = server_size_ = first_size_ = begin_ + entropy.UpTo(end() - begin_);
    file_.resize(end());
    for (size_t offset = begin_; offset < size_; ++offset) {
      const auto& place = sectors_[offset / kSector].current;
      if (place) At(*place, offset) = file_[offset] = static_cast<char>(1 + offset % 241);
    }
    std::vector<Device> devices;
    for (const ModelDevice& device : devices_) {
      devices.push_back(samples_.Volumes(device.volumes, type_, devices.size()));
      devices.back().volume_sizes = device.sizes;
    }
    const LayoutOr<BlockMap> map = BlockMap::Create(
        samples_.Extents(extents_, Layoutiomode4::kRw, type_), devices, geometry());
    NFSXDR_REQUIRE(map.ok());
    tracker_.emplace(*map);
  }

  void Run() {
    for (int turn = 0; turn < 12; ++turn) {
      Write(RandomRange());
      if (entropy_.OneIn(2)) Read(RandomRange());
      if (entropy_.OneIn(3)) SendCommit();
      if (entropy_.OneIn(3)) TakeReply();
    }
    for (int calls = 0; tracker_->NeedsCommit(); ++calls) {
      NFSXDR_REQUIRE(calls < 100);
      SendCommit();
      TakeReply();
    }
    Read({0, kToTheEnd});
    NFSXDR_REQUIRE(server_size_ == size_);
    for (size_t offset = begin_; offset < end(); ++offset) {
      const Sector& sector = sectors_[offset / kSector];
      NFSXDR_REQUIRE(sector.committed == (sector.invalid && sector.written));
      if (offset < size_ || sector.written)
        NFSXDR_REQUIRE(file_[offset] == (sector.current ? At(*sector.current, offset) : 0));
    }
  }

 private:
  struct Sector {
    Place home;                    // where writes go
    std::optional<Place> current;  // where its bytes are, unless they are zeros
    bool invalid = false;
    bool written = false;
    bool committed = false;
  };

  BlockGeometry geometry() const { return {.block_size = static_cast<uint32_t>(block_)}; }
  size_t end() const { return sectors_.size() * kSector; }
  char& At(const Place& place, uint64_t offset) {
    return disks_.try_emplace(place, kSector, kJunk).first->second[offset % kSector];
  }

  // Takes storage from the top down, so that extents are not in the order of their storage.
  const Place* AddExtent(ExtentState state, size_t offset, size_t length) {
    const size_t device = entropy_.UpTo(1);
    free_[device] = (free_[device] - length) / block_ * block_;
    extents_.push_back(Extent(state, offset, length, free_[device], device));
    return &devices_[device].places[free_[device] / kSector];
  }

  void MakeLayout() {
    for (uint64_t count = 1 + entropy_.UpTo(4); count != 0; --count) {
      const bool invalid = !entropy_.OneIn(3);
      const size_t length = (1 + entropy_.UpTo(2)) * block_;
      const Place* places = AddExtent(invalid ? kInvalid : kReadWrite, end(), length);
      for (const Place& place : std::span(places, length / kSector)) {
        sectors_.push_back({place, invalid ? std::nullopt : std::optional(place), invalid});
      }
    }
    for (size_t first = 0, sources = 0; first < sectors_.size() && sources < 8; ++first) {
      size_t count = 0;
      while (count < 8 && first + count < sectors_.size() && sectors_[first + count].invalid &&
             !entropy_.OneIn(3))
        ++count;
      if (count == 0) continue;
      const Place* places = AddExtent(kReadOnly, first * kSector, count * kSector);
      for (size_t index = 0; index < count; ++index)
        sectors_[first + index].current = places[index];
      first += count - entropy_.UpTo(1);
      ++sources;
    }
    std::sort(extents_.begin(), extents_.end(), [](const BlockExtent& a, const BlockExtent& b) {
      return std::pair(a.file_offset, a.state) < std::pair(b.file_offset, b.state);
    });
  }

  FileRange RandomRange() {
    const size_t grain = entropy_.Pick(std::array<size_t, 4>{1, 1, kSector, block_});
    return {entropy_.UpTo((end() + block_) / grain) * grain,
            entropy_.UpTo((entropy_.OneIn(2) ? 1 : 4) * block_ / grain) * grain};
  }

  // The size is often stale, for the tracker to make up for.
  FileView RandomView() {
    cached_.clear();
    for (uint64_t offset = 0; cached_.size() < 4 && entropy_.OneIn(2);
         offset = cached_.back().end()) {
      cached_.push_back({offset + entropy_.UpTo(3 * block_), entropy_.UpTo(2 * block_)});
    }
    return {.size = entropy_.OneIn(2) ? size_ : first_size_,
            .cached = cached_,
            .whole_sectors = entropy_.OneIn(2)};
  }

  bool IsMapped(uint64_t offset) const { return offset >= begin_ && offset < end(); }
  bool IsCached(uint64_t offset) const {
    return std::any_of(cached_.begin(), cached_.end(), [&](FileRange range) {
      return offset >= range.offset && offset < range.end();
    });
  }
  static Place PlaceOf(const IoStep& step, uint64_t offset) {
    return {step.device, step.target, (step.target_offset + offset - step.range.offset) / kSector};
  }

  // The byte that a step other than a write yields.
  char Fetch(const IoStep& step, uint64_t offset, bool widened) {
    NFSXDR_REQUIRE(IsMapped(offset) &&
                   (widened || (step.kind == StepKind::kCached) == IsCached(offset)));
    if (step.kind != StepKind::kRead) return step.kind == StepKind::kCached ? file_[offset] : '\0';
    NFSXDR_REQUIRE(PlaceOf(step, offset) == sectors_[offset / kSector].current &&
                   (widened || offset < size_));
    NFSXDR_REQUIRE((step.target_offset - step.range.offset) % kSector == 0);
    return At(PlaceOf(step, offset), offset);
  }

  void Read(FileRange range) {
    uint64_t offset = range.offset;
    for (const IoStep& step : tracker_->PlanRead(range, RandomView())) {
      NFSXDR_REQUIRE(step.range.offset == offset && step.kind != StepKind::kWrite);
      for (; offset < step.range.end(); ++offset) {
        NFSXDR_REQUIRE(step.kind == StepKind::kUnmapped
                           ? !IsMapped(offset)
                           : Fetch(step, offset, false) == file_[offset]);
      }
    }
    NFSXDR_REQUIRE(offset == std::max(range.offset, std::min<uint64_t>(range.end(), size_)));
  }

  void Write(FileRange range) {
    const size_t first = std::max<size_t>(range.offset, begin_);
    const size_t last = std::max(first, std::min<size_t>(range.end(), end()));
    const size_t blocks_begin = first / block_ * block_;
    const size_t blocks_end = first == last ? blocks_begin : (last + block_ - 1) / block_ * block_;
    const std::string data = Pattern(last - first, entropy_.UpTo(250));
    const FileView view = RandomView();
    std::string staged(end(), kJunk);
    size_t next = blocks_begin;
    size_t unmapped = 0;
    for (const IoStep& step : tracker_->PlanWrite(range, view)) {
      const bool widened = view.whole_sectors && step.kind == StepKind::kRead;
      NFSXDR_REQUIRE(!widened || (step.range.offset | step.range.length) % kSector == 0);
      for (size_t offset = step.range.offset; offset < step.range.end(); ++offset) {
        if (step.kind == StepKind::kUnmapped) {
          NFSXDR_REQUIRE(!IsMapped(offset) && offset >= range.offset && offset < range.end());
          ++unmapped;
        } else if (step.kind == StepKind::kWrite) {
          NFSXDR_REQUIRE(offset == next++ &&
                         PlaceOf(step, offset) == sectors_[offset / kSector].home);
          At(PlaceOf(step, offset), offset) =
              offset >= first && offset < last ? data[offset - first] : staged[offset];
        } else {
          const size_t from = widened ? offset / block_ * block_ : offset;
          NFSXDR_REQUIRE(next == blocks_begin &&
                         (from < first || from + (widened ? block_ : 1) > last));
          staged[offset] = Fetch(step, offset, widened);
        }
      }
    }
    NFSXDR_REQUIRE(next == blocks_end && unmapped == range.length - data.size());
    tracker_->RecordWrite(range);
    if (data.empty()) return;

    file_.replace(first, data.size(), data);
    for (size_t index = blocks_begin / kSector; index < blocks_end / kSector; ++index) {
      sectors_[index].current = sectors_[index].home;
      sectors_[index].written = true;
    }
    // Blocks that the file grows over unwritten are the server's to clear.
    for (; size_ < blocks_begin; ++size_) {
      if (const auto& place = sectors_[size_ / kSector].current) At(*place, size_) = 0;
    }
    size_ = std::max(size_, last);
  }

  void SendCommit() {
    DirtyMessage message({.scratch = 108 + static_cast<size_t>(entropy_.UpTo(100)), .pages = 0});
    batch_ = tracker_->EncodeCommit(message.encoder, {});
    NFSXDR_REQUIRE(batch_.has_value() == tracker_->NeedsCommit());
    request_ = message.Finish();
  }

  // Writes may have come between the request and its reply.
  void TakeReply() {
    if (!batch_) return;
    Decoder decoder(request_);
    Layoutcommit4Args request;
    NFSXDR_REQUIRE(decoder.Get(request) && decoder.Finish());
    const auto commit = [&](FileRange range) {
      NFSXDR_REQUIRE(range.offset >= request.offset &&
                     range.end() <= request.offset + request.length && range.end() <= end());
      for (Sector& sector :
           std::span(sectors_).subspan(range.offset / kSector, range.length / kSector)) {
        NFSXDR_REQUIRE(sector.invalid && sector.written && !sector.committed);
        sector.committed = true;
      }
    };
    NFSXDR_REQUIRE(WalkCommitList(request, geometry(), commit).ok());
    const Newsize4 grown = SizeAfterCommit(request, server_size_);
    if (const uint64_t* size = grown.if_size()) server_size_ = *size;
    NFSXDR_REQUIRE(server_size_ <= size_);
    tracker_->RecordCommit(*batch_);
    batch_.reset();
  }

  Entropy& entropy_;
  Samples samples_;
  Layouttype4 type_;
  size_t block_;
  size_t begin_;
  std::vector<Sector> sectors_;
  std::vector<ModelDevice> devices_;
  size_t free_[2] = {kDeviceSectors * kSector, kDeviceSectors* kSector};
  std::vector<BlockExtent> extents_;
  std::map<Place, std::string> disks_;
  std::string file_;
  size_t size_ = 0;
  size_t first_size_ = 0;
  uint64_t server_size_ = 0;
  std::vector<FileRange> cached_;
  std::optional<WriteTracker> tracker_;
  std::optional<CommitBatch> batch_;
  std::string request_;
};

}  // namespace

void RunDiskModel(Entropy& entropy) { DiskModel(entropy).Run(); }

}  // namespace nfsxdr::testing
