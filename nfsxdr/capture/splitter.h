// Cuts one direction of a TCP stream into records, and finds its way back after a loss.

#ifndef NFSXDR_CAPTURE_SPLITTER_H_
#define NFSXDR_CAPTURE_SPLITTER_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "nfsxdr/capture/exchange.h"
#include "nfsxdr/capture/marks.h"
#include "nfsxdr/capture/search.h"

namespace nfsxdr::capture {

// For a capture, whose records have to be held. A saved stream is in memory, and has no limit.
inline constexpr size_t kMaxCapturedRecord = size_t{16} << 20;
inline constexpr size_t kMaxCapturedFragments = 16384;

class Splitter {
 public:
  class Output {
   public:
    virtual ~Output() = default;
    // `wire` is a part of what Split() was given.
    virtual void OnRecord(ByteSpan wire, uint64_t offset, Damage damage, uint64_t missing) = 0;
    // Of its place, only the offset is set.
    virtual void OnGap(Gap gap) = 0;
    virtual bool HasPartner(const HeaderGuess& /*header*/) const { return false; }
  };

  enum class Source { kSaved, kCapturedFromStart, kCapturedMidStream };

  // What follows the bytes that Split() is given.
  enum class Then {
    kMore,
    kNoRoom,  // More, but these bytes cannot be kept.
    kLost,
    kSnapped,
    kEnd,
  };

  Splitter(Source source, Output& output);

  // `bytes` start at offset(). Returns how many it has used, which is all but under kMore.
  size_t Split(ByteSpan bytes, Then then);
  // Passes over the missing bytes that Split() has just been told of.
  void Lose(uint64_t count, Then why);

  uint64_t offset() const { return offset_; }
  // How many bytes from offset() on it waits for, if it knows.
  uint64_t wanted() const { return wanted_end_ > offset_ ? wanted_end_ - offset_ : 0; }
  bool has_messages() const { return has_messages_; }
  // The work done so far, as SearchRequest counts it. It is linear in the bytes that were given.
  uint64_t steps() const { return steps_; }

 private:
  enum class State { kAtRecord, kInCutRecord, kSearching, kEncrypted };

  // Each uses the front of rest_, and returns false if it needs more bytes.
  bool ReadRecord();
  bool ReadOddRecord(const RecordExtent& extent);
  bool ReadCutRecord(const RecordExtent& extent, const HeaderGuess& header);
  bool PassCutRecord();
  bool SearchForRecord();

  RecordExtent Measure(ByteSpan bytes, size_t max_fragments = SIZE_MAX);
  RecordExtent MeasureFirstRecord();
  bool LeadsTo(size_t from, size_t end);
  bool RecordFollows(size_t at);
  SearchResult Find(size_t from, size_t before, std::optional<uint64_t> distance);
  SearchResult FindInsideRecord(size_t size, uint64_t distance);
  void Emit(size_t size, Damage damage, uint64_t missing);
  void Pass(size_t size);
  void OpenGap(Gap::Cause cause);
  void CloseGap();
  void StartSearch(Gap::Cause cause);

  Output& output_;
  bool is_saved_;
  State state_;
  uint64_t offset_ = 0;
  uint64_t wanted_end_ = 0;  // Until the stream gets here, there is no need to look again.
  bool has_messages_ = false;
  bool at_packet_ = true;  // Nothing has been used since the start, or since a loss.
  Fragment cut_{};         // What is left of the fragment, in kInCutRecord.
  std::optional<Gap> gap_;
  XidHistory history_;
  uint64_t steps_ = 0;
  uint64_t used_ = 0;  // offset_, less the bytes that were lost.
  // The start of the record at offset_ that is known to be whole fragments.
  size_t measured_size_ = 0;
  size_t measured_fragments_ = 0;

  // During Split().
  ByteSpan rest_;
  Then then_ = Then::kMore;
};

}  // namespace nfsxdr::capture

#endif  // NFSXDR_CAPTURE_SPLITTER_H_
