#include "nfsxdr/capture/ip_fragments.h"

#include <algorithm>
#include <utility>

namespace nfsxdr::capture {
namespace {

constexpr size_t kUnit = 8;
constexpr size_t kMaxPacket = 65535;
// Fragments are sent back to back. One that waited longer could meet its id again in another
// packet.
constexpr Progress kFragmentWait = {std::chrono::seconds(2), 4 << 20};

size_t UnitsOf(size_t bytes) { return (bytes + kUnit - 1) / kUnit; }

}  // namespace

std::optional<IpFragments::Joined> IpFragments::Add(const IpPacket& fragment,
                                                    const Network& network, Stamp stamp,
                                                    const Progress& now) {
  const Payload& payload = fragment.payload;
  const size_t start = fragment.fragment_offset;
  const size_t end = start + payload.length;
  if (end > kMaxPacket || (fragment.more_fragments && end % kUnit != 0)) return std::nullopt;
  const Key key = {fragment.source, fragment.destination, fragment.protocol, fragment.id,
                   network.id()};
  const auto [entry, is_new] = partials_.try_emplace(key);
  if (is_new) by_age_.emplace_back(key, now);

  Partial& partial = entry->second;
  Joined& joined = partial.joined;
  joined.packet = {fragment.source, fragment.destination, fragment.protocol};
  joined.packet.hops_left = fragment.hops_left;
  joined.network = network;
  joined.stamp = stamp;
  joined.bytes.resize(std::max(joined.bytes.size(), end));
  std::copy(payload.bytes.begin(), payload.bytes.end(), joined.bytes.begin() + start);
  if (payload.bytes.size() < payload.length) {
    partial.first_cut = std::min(partial.first_cut, start + payload.bytes.size());
  }
  partial.present.resize(UnitsOf(joined.bytes.size()));
  for (size_t unit = start / kUnit; unit < UnitsOf(end); ++unit) {
    if (!partial.present[unit]) ++partial.units;
    partial.present[unit] = true;
  }
  if (!fragment.more_fragments) partial.length = end;
  if (partial.length != joined.bytes.size() || partial.units < partial.present.size()) {
    return std::nullopt;
  }
  return Take(partial);
}

std::optional<IpFragments::Joined> IpFragments::GiveUp(const std::optional<Progress>& now) {
  while (!by_age_.empty()) {
    const auto& [key, since] = by_age_.front();
    if (now && by_age_.size() <= kMaxFragmentedPackets && !now->IsPast(since, kFragmentWait)) break;
    auto node = partials_.extract(key);
    by_age_.pop_front();
    if (!node.mapped().was_joined) return Take(node.mapped());
  }
  return std::nullopt;
}

IpFragments::Joined IpFragments::Take(Partial& partial) {
  const auto& present = partial.present;
  const size_t first_lost =
      kUnit * (std::find(present.begin(), present.end(), false) - present.begin());
  Joined joined = std::move(partial.joined);
  const size_t length = joined.bytes.size();
  joined.is_snapped = partial.first_cut < first_lost;
  joined.packet.payload = {
      ByteSpan(joined.bytes).first(std::min({length, first_lost, partial.first_cut})), length};
  partial = {};
  partial.was_joined = true;
  return joined;
}

}  // namespace nfsxdr::capture
