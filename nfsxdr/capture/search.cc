#include "nfsxdr/capture/search.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace nfsxdr::capture {
namespace {

// Records that lead to each other for longer than any common READ or WRITE are not its data.
constexpr size_t kHorizon = (size_t{1} << 20) + (size_t{64} << 10);
// A record is followed through this many fragments, and is then assumed to be sound.
constexpr size_t kMostFragmentsFollowed = 256;
// How far apart the xids of neighbouring messages are: usually, at most, and when one comes right
// after the other.
constexpr uint32_t kCloseXids = 128;
constexpr uint32_t kSeriesXids = 4096;
constexpr uint32_t kNextXids = 16;
// A chain of this many records is judged at once: waiting could let their partners time out.
constexpr size_t kEnoughLinks = 64;
// Without a bound, a run of records that all reach past the end would take quadratic time.
constexpr int kMostChainsTried = 64;
constexpr size_t kLeastRecord = 24;
constexpr uint32_t kMostLength = 32U << 20;

// Clients count their xids in either byte order.
uint32_t XidStep(uint32_t from, uint32_t to) {
  return std::min(to - from, __builtin_bswap32(to) - __builtin_bswap32(from));
}
uint32_t XidDistance(uint32_t a, uint32_t b) { return std::min(XidStep(a, b), XidStep(b, a)); }
bool ComesSoonAfter(uint32_t earlier, uint32_t later) {
  return XidStep(earlier, later) - 1 < kNextXids;
}

// A quick test for a mark of a likely length, an xid, and the next two words of a header.
bool MayStartRecord(const std::byte* at) {
  const ByteSpan bytes(at, 16);
  const uint32_t type = internal::WordAt(bytes, 8);
  if (type > 1) return false;
  const uint32_t next = internal::WordAt(bytes, 12);
  const uint32_t length = internal::WordAt(bytes, 0) & 0x7fffffff;
  return (type == 0 ? next == 2 : next <= 1) && length >= 12 && length < kMostLength;
}

// The first place in [from, before) that has a header, or where the bytes end inside what could be
// one. Otherwise `before`.
size_t NextHeader(ByteSpan bytes, size_t from, size_t before) {
  const size_t scanned = std::min(before, bytes.size() - std::min<size_t>(bytes.size(), 15));
  for (size_t at = from; at < scanned; ++at) {
    // Eight places at a time: the last byte of the word after the type is 2, or the type's is 1.
    if (at + 8 <= scanned) {
      constexpr uint64_t kOnes = 0x0101010101010101;
      const auto holds = [&](size_t offset, uint64_t byte) {
        uint64_t word = 0;
        std::memcpy(&word, bytes.data() + at + offset, 8);
        word ^= byte * kOnes;
        return ((word - kOnes) & ~word & (kOnes << 7)) != 0;
      };
      if (!holds(11, 1) && !holds(15, 2)) {
        at += 7;
        continue;
      }
    }
    if (MayStartRecord(bytes.data() + at) && GuessRecord(bytes.subspan(at)).fit != Fit::kNo) {
      return at;
    }
  }
  return std::min(before, std::max(from, scanned));
}

// A first fragment that does not end at a word's edge is allowed, but is seldom real.
bool IsOddFragment(ByteSpan record) {
  const Fragment first = TakeFragment(record);
  return !first.is_last && (first.data.size() + first.missing) % 4 != 0;
}

struct Link {
  size_t offset = 0;
  HeaderGuess header;
};

// Records of which each starts where the one before it ends.
struct Chain {
  enum class End {
    kHolds,   // It goes on as far as it was followed.
    kExact,   // Its last record ends with the bytes, or too near their end to see what follows.
    kOpen,    // The bytes end inside its last record.
    kBroken,  // No record follows its last.
  };
  std::vector<Link> links;
  End end = End::kHolds;
};

Chain FollowChain(ByteSpan bytes, size_t start, uint64_t& steps) {
  Chain chain;
  chain.links.push_back({start, GuessRecord(bytes.subspan(start))});
  for (size_t at = start; at - start <= kHorizon;) {
    const RecordExtent extent = MeasureRecord(bytes.subspan(at), kMostFragmentsFollowed);
    at += extent.size;
    steps += extent.fragments;
    if (extent.empty_fragments > kMostEmptyFragments) {
      chain.end = Chain::End::kBroken;
      break;
    }
    if (!extent.complete()) {
      if (at == bytes.size()) chain.end = Chain::End::kOpen;
      if (chain.links.size() > 1 && IsOddFragment(bytes.subspan(at - extent.size))) {
        chain.links.pop_back();
        chain.end = Chain::End::kBroken;
      }
      break;
    }
    const HeaderGuess next = GuessRecord(bytes.subspan(at));
    if (next.fit == Fit::kNo || !next.has_xid) {
      chain.end = next.fit == Fit::kNo ? Chain::End::kBroken : Chain::End::kExact;
      break;
    }
    chain.links.push_back({at, next});
  }
  return chain;
}

bool HasConsecutiveXids(const Chain& chain) {
  return chain.links.size() > 1 &&
         ComesSoonAfter(chain.links[0].header.xid, chain.links[1].header.xid);
}

class Search {
 public:
  explicit Search(const SearchRequest& request) : request_(request), bytes_(request.bytes) {}

  SearchResult Run() {
    for (size_t at = request_.from; at < request_.before;) {
      at = NextHeader(bytes_, at, request_.before);
      if (at == request_.before) break;
      const HeaderGuess header = GuessRecord(bytes_.subspan(at));
      if (header.fit == Fit::kSoFar && request_.more_follows) return {false, at};
      if (!IsCandidate(at, header)) {
        ++at;
        continue;
      }
      const Chain chain = FollowChain(bytes_, at, request_.steps);
      if (NeedsMore(chain)) return {false, at};
      const SearchResult verdict = Judge(chain);
      if (verdict.found && verdict.offset < request_.before) return verdict;
      at = verdict.offset;
    }
    return {false, request_.before};
  }

 private:
  size_t LookAheadForHeader(size_t from) const {
    const size_t found = NextHeader(bytes_, from, bytes_.size());
    request_.steps += (std::max(found, from) - from) / 16;
    return found;
  }

  bool AtPacket(size_t offset) const {
    return request_.starts_at_packet && offset == request_.from;
  }

  const std::optional<XidHistory::Series>& SeriesOf(const HeaderGuess& header) const {
    return request_.history.Of(header.is_reply);
  }

  bool IsFamiliar(const HeaderGuess& header) const {
    const auto& series = SeriesOf(header);
    return request_.has_partner(header) ||
           (series && XidDistance(series->last, header.xid) <= kCloseXids);
  }

  // Small integers often look like a header behind a mark that is not the last: a call's own words
  // look like a reply's. So such a record has to be seen to its end, and any has to show its whole
  // header, unless there is other evidence for it.
  bool IsCandidate(size_t offset, const HeaderGuess& header) const {
    if (header.fit == Fit::kNo || !header.has_xid) return false;
    const RecordExtent extent = MeasureRecord(bytes_.subspan(offset), kMostFragmentsFollowed);
    request_.steps += extent.fragments;
    const bool is_single = extent.fragments == 1 && extent.tail.is_last;
    const bool is_cut = !extent.complete() && offset + extent.size == bytes_.size();
    if (header.fit == Fit::kYes && (is_single || !is_cut)) return true;
    if (extent.tail.missing >= kMostLength || IsOddFragment(bytes_.subspan(offset))) return false;
    return AtPacket(offset) || IsFamiliar(header);
  }

  // Whether there is evidence for a record beyond its header: a likely xid, or that it starts a
  // packet.
  bool IsExpected(const Link& link) const {
    const auto& series = SeriesOf(link.header);
    return IsFamiliar(link.header) || (AtPacket(link.offset) && !(series && series->counts));
  }

  bool NeedsMore(const Chain& chain) const {
    if (!request_.more_follows || chain.links.size() >= kEnoughLinks) return false;
    if (chain.end == Chain::End::kOpen && chain.links.size() == 1) return true;
    return (chain.end == Chain::End::kOpen || chain.end == Chain::End::kExact) &&
           !IsExpected(chain.links.front()) && !IsExpected(chain.links.back());
  }

  // Gives the first real record of the chain, or else where to search on.
  SearchResult Judge(const Chain& chain) const {
    const Link& first = chain.links.front();
    const SearchResult refused = {false, chain.links.back().offset + 1};
    if (chain.end == Chain::End::kBroken) {
      return EndsInAnotherLoss(chain) ? SearchResult{true, FirstOfSeries(chain)} : refused;
    }
    if (chain.end != Chain::End::kHolds && IsOutOfReach(chain)) return refused;
    if (chain.end == Chain::End::kOpen && !IsFamiliar(chain.links.back().header) &&
        !AtPacket(first.offset)) {
      // A record that a file's data cuts off seems to cover the real ones that follow.
      const std::optional<Chain> inner = NextSoundChain(refused.offset);
      if (inner && (!HasConsecutiveXids(chain) || HasConsecutiveXids(*inner) ||
                    IsFamiliar(inner->links[0].header))) {
        return {false, inner->links[0].offset};
      }
    }
    return {true, FirstOfSeries(chain)};
  }

  // Whether a chain that breaks is real all the same.
  bool EndsInAnotherLoss(const Chain& chain) const {
    const HeaderGuess& first = chain.links.front().header;
    const auto& series = SeriesOf(first);
    if (request_.has_partner(first)) return true;
    if (chain.links.size() == 1) return series && XidStep(series->last, first.xid) == 1;
    if (series && (series->scatters || ComesSoonAfter(series->last, first.xid))) return true;
    const Link& last = chain.links.back();
    const size_t after = LookAheadForHeader(last.offset + 1);
    const HeaderGuess next = GuessRecord(bytes_.subspan(after));
    return next.fit == Fit::kYes && ComesSoonAfter(last.header.xid, next.xid);
  }

  // Whether a short chain's xids are further on than the stream can have counted.
  bool IsOutOfReach(const Chain& chain) const {
    if (!request_.distance || chain.links.size() > 2 || AtPacket(chain.links.front().offset)) {
      return false;
    }
    return std::all_of(chain.links.begin(), chain.links.end(), [&](const Link& link) {
      const auto& series = SeriesOf(link.header);
      const uint64_t reach = kCloseXids + *request_.distance / kLeastRecord;
      return series && !series->scatters && !link.header.is_callback &&
             !request_.has_partner(link.header) &&
             XidDistance(series->last, link.header.xid) > reach;
    });
  }

  // The first chain from `from` on that has no break, and is more than one record that is cut.
  std::optional<Chain> NextSoundChain(size_t from) const {
    size_t at = from;
    for (int tries = 0; tries < kMostChainsTried; ++tries, ++at) {
      at = LookAheadForHeader(at);
      if (at == bytes_.size()) break;
      if (GuessRecord(bytes_.subspan(at)).fit != Fit::kYes) continue;
      Chain chain = FollowChain(bytes_, at, request_.steps);
      const bool is_lone = chain.links.size() == 1 && chain.end != Chain::End::kHolds &&
                           chain.end != Chain::End::kExact;
      const bool is_broken =
          chain.end == Chain::End::kBroken && !IsFamiliar(chain.links.back().header);
      if (!is_lone && !is_broken) return chain;
      at = chain.links.back().offset;
    }
    return std::nullopt;
  }

  // Records at the very end of a WRITE's or a READ's data lead on to the real ones. So if the chain
  // ends in a series of xids, it is believed from where that series starts.
  size_t FirstOfSeries(const Chain& chain) const {
    const std::vector<Link>& links = chain.links;
    const HeaderGuess& last = links.back().header;
    const auto& series = SeriesOf(last);
    if (links.size() == 1 || (!series && AtPacket(links[0].offset))) return links[0].offset;
    uint32_t step = series ? XidDistance(series->last, last.xid) / links.size() : UINT32_MAX;
    for (size_t i = links.size() - std::min<size_t>(links.size() - 1, 4); i < links.size(); ++i) {
      step = std::min(step, XidDistance(links[i - 1].header.xid, links[i].header.xid));
    }
    if (step > kSeriesXids) return links[0].offset;
    size_t first = links.size() - 1;
    uint32_t xid = last.xid;
    for (size_t i = first; i-- > 0;) {
      const HeaderGuess& header = links[i].header;
      if (XidDistance(header.xid, xid) <= kCloseXids + 16 * step) {
        xid = header.xid;
        first = i;
      } else if (IsFamiliar(header) || (header.is_callback && first == i + 1)) {
        first = i;
      }
    }
    // A callback or its reply may end the chain, and they have a series of their own.
    const bool is_main = !last.is_callback && (first + 1 < links.size() || IsFamiliar(last));
    return links[is_main ? first : 0].offset;
  }

  const SearchRequest& request_;
  ByteSpan bytes_;
};

}  // namespace

void XidHistory::Add(const HeaderGuess& header) {
  if (header.fit == Fit::kNo || !header.has_xid || header.is_callback) return;
  std::optional<Series>& series = series_[header.is_reply];
  const bool close = series && XidDistance(series->last, header.xid) <= kCloseXids;
  const bool far = series && XidDistance(series->last, header.xid) > kSeriesXids;
  series = Series{header.xid, close, far};
}

SearchResult FindMessage(const SearchRequest& request) { return Search(request).Run(); }

}  // namespace nfsxdr::capture
