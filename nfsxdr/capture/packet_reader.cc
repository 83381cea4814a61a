#include "nfsxdr/capture/packet_reader.h"

#include <algorithm>
#include <memory>
#include <vector>

namespace nfsxdr::capture {
namespace {

using std::chrono::nanoseconds;
using std::chrono::seconds;

// Linux's client sends a call again after 60 s.
constexpr nanoseconds kReplyWait = seconds(120);
// A reply is seen first if the capture is out of order, or its call is held up behind a loss.
constexpr nanoseconds kCallWait = seconds(10);
constexpr Progress kExpiryStep = {std::chrono::milliseconds(500), 8 << 20};
constexpr size_t kMostPaths = 16;
// How many flows between the same ports are asked about a packet from a new network.
constexpr int kMostAsked = 64;

}  // namespace

PacketReader::Flow::Flow(const Key& key, const Network& network, Recording& recording)
    : key(key),
      born(recording.now.bytes),
      conversation(key.second ? Connection::Kind::kTcp : Connection::Kind::kUdp, key.first,
                   network.name, recording) {
  if (key.second) tcp.emplace(conversation);
}

// One connection may show in several networks: each direction has its own MPLS label, and a host
// captures a packet on both sides of its tunnel or its router. Such a copy differs in its depth or
// its hops. One that does not is of another tenant, unless the route has changed.
bool PacketReader::Flow::Claims(const Path& path, const Segment& segment) const {
  const bool is_parallel = std::ranges::any_of(paths, [&](const Path& known) {
    return known.side == path.side && known.depth == path.depth &&
           known.hops_left == path.hops_left;
  });
  if (tcp) return tcp->Claims(path.side, segment, is_parallel);
  const HeaderGuess header = GuessMessage(segment.payload.bytes, false);
  return conversation.HasPartner(path.side, header) ||
         (!is_parallel && last_xids[path.side] == header.xid);
}

void PacketReader::Add(std::optional<int> link_type, Payload frame, PacketTime time) {
  ++packets_;
  Advance(time, frame.bytes.size());
  has_snapped_packets_ |= frame.bytes.size() < frame.length;
  Expire();
  if (link_type) {
    Network network;
    Contents contents = OpenFrame(*link_type, frame, network);
    AddContents(std::move(contents), std::move(network), {packets_, time}, true);
  }
  KeepWithinLimits();
}

void PacketReader::Finish() {
  GiveUpFragments(std::nullopt);
  for (Flows& flows : flows_) {
    while (!flows.empty()) Remove(flows.begin());
  }
}

// `is_snapped` is the reason, if the payload is short.
void PacketReader::AddContents(Contents contents, Network network, Stamp stamp, bool is_snapped) {
  while (const IpPacket* packet = std::get_if<IpPacket>(&contents)) {
    if (packet->is_fragment()) {
      const auto joined = fragments_.Add(*packet, network, stamp, recording_.now);
      if (joined) AddContents(joined->packet, std::move(network), stamp, joined->is_snapped);
      return;
    }
    contents = OpenPacket(*packet, network);
  }
  if (const auto* segment = std::get_if<Segment>(&contents))
    AddSegment(*segment, network, stamp, is_snapped);
  if (const auto* opaque = std::get_if<Opaque>(&contents))
    recording_.NoteUnread(opaque->what, stamp.packet);
}

void PacketReader::AddSegment(const Segment& segment, const Network& network, Stamp stamp,
                              bool is_snapped) {
  const int side = segment.destination < segment.source ? 1 : 0;
  const Key key = {{side == 0 ? segment.source : segment.destination,
                    side == 0 ? segment.destination : segment.source},
                   segment.is_tcp};
  const Path path = {network.id(), side, network.depth, segment.hops_left};
  std::optional<Flows::iterator> known = Find(key, path, segment);
  if (known && segment.is_tcp && !(*known)->tcp->Fits(side, segment)) {
    Remove(*std::exchange(known, std::nullopt));
  }
  const bool has_data = segment.payload.length != 0;
  if (!known && !has_data && !segment.syn) return;
  if (!known && !segment.is_tcp &&
      (segment.payload.bytes.empty() ||
       GuessMessage(segment.payload.bytes, false).fit == Fit::kNo)) {
    if (segment.source.port == kNfsPort || segment.destination.port == kNfsPort) {
      recording_.NoteUnread(segment.payload.bytes.empty() ? kCutHeaders : kNotRpcOnNfsPort,
                            stamp.packet);
    }
    return;
  }
  const auto flow = known ? *known : Create(key, network);
  if ((has_data || segment.syn) && flow->paths.size() < kMostPaths &&
      std::ranges::count(flow->paths, path) == 0) {
    flow->paths.push_back(path);
    by_key_.emplace(std::pair(key, path.network), flow);
  }
  if (segment.is_tcp) {
    Segment whole = segment;
    // What a lost IP fragment held is then missing like any other part of the stream.
    if (!is_snapped) whole.payload.length = whole.payload.bytes.size();
    flow->tcp->Add(side, whole, stamp, recording_.now);
    if (has_data) flow->conversation.Inspect(segment.payload, stamp);
  } else {
    AddDatagram(*flow, side, segment.payload, stamp, is_snapped);
  }
  Account(flow);
  Flows& from = flows_[flow->is_open_rpc];
  flow->is_open_rpc = flow->conversation.is_rpc() && !(flow->tcp && flow->tcp->is_closed());
  flows_[flow->is_open_rpc].splice(flows_[flow->is_open_rpc].end(), from, flow);
}

void PacketReader::AddDatagram(Flow& flow, int side, const Payload& payload, Stamp stamp,
                               bool is_snapped) {
  const auto copy =
      std::make_shared<std::vector<std::byte>>(payload.bytes.begin(), payload.bytes.end());
  Message message(*copy, false, copy);
  message.place = {.stream = side, .packet = stamp.packet, .time = stamp.time};
  message.missing = payload.length - payload.bytes.size();
  if (message.missing != 0) message.damage = is_snapped ? Damage::kSnapped : Damage::kLost;
  flow.last_xids[side] = message.xid();
  flow.conversation.Add(std::move(message), true);
}

std::optional<PacketReader::Flows::iterator> PacketReader::Find(const Key& key, const Path& path,
                                                                const Segment& segment) const {
  if (const auto known = by_key_.find({key, path.network}); known != by_key_.end())
    return known->second;
  std::optional<Flows::iterator> oldest;
  auto other = by_key_.lower_bound({key, 0});
  for (int i = 0; i < kMostAsked && other != by_key_.end() && other->first.first == key;
       ++i, ++other) {
    const auto flow = other->second;
    if ((!oldest || flow->born < (*oldest)->born) && flow->Claims(path, segment)) oldest = flow;
  }
  return oldest;
}

PacketReader::Flows::iterator PacketReader::Create(const Key& key, const Network& network) {
  if (flows_[0].size() + flows_[1].size() >= limits_.flows)
    Remove(flows_[flows_[0].empty()].begin());
  return flows_[0].emplace(flows_[0].end(), key, network, recording_);
}

// Takes note of what the flow now holds and waits for.
void PacketReader::Account(Flows::iterator flow) {
  memory_ -= flow->memory;
  flow->memory = flow->conversation.memory() + (flow->tcp ? flow->tcp->memory() : 0);
  memory_ += flow->memory;
  if (!flow->waiter && flow->tcp && flow->tcp->is_waiting()) {
    flow->waiter = waiters_.emplace(waiters_.end(), flow, recording_.now);
  }
}

void PacketReader::Remove(Flows::iterator flow) {
  if (flow->tcp) {
    flow->tcp->Close();
  } else {
    flow->conversation.Close();
  }
  if (flow->waiter) waiters_.erase(*flow->waiter);
  memory_ -= flow->memory;
  for (const Path& path : flow->paths) by_key_.erase({flow->key, path.network});
  flows_[flow->is_open_rpc].erase(flow);
}

// A small step back is disorder, and is waited out. After a large one the clock has been set.
void PacketReader::Advance(PacketTime time, size_t bytes) {
  constexpr nanoseconds kLongestStep = seconds(300);
  constexpr nanoseconds kLatest = nanoseconds::max() - kLongestStep;
  Progress& now = recording_.now;
  now.bytes += bytes;
  if (time > latest_)
    now.time = std::min(kLatest, now.time + std::min(time - latest_, kLongestStep));
  if (time > latest_ || latest_ - time > kLongestStep) latest_ = time;
}

void PacketReader::GiveUpFragments(const std::optional<Progress>& now) {
  while (const auto joined = fragments_.GiveUp(now)) {
    AddContents(joined->packet, joined->network, joined->stamp, joined->is_snapped);
  }
}

void PacketReader::Expire() {
  const Progress& now = recording_.now;
  GiveUpFragments(now);
  while (!waiters_.empty() && now.IsPast(waiters_.front().second, kExpiryStep)) {
    const Flows::iterator flow = waiters_.front().first;
    waiters_.pop_front();
    flow->waiter.reset();
    flow->tcp->Expire(now);
    Account(flow);
  }
  for (const bool replies : {false, true}) {
    const nanoseconds wait = replies ? kCallWait : kReplyWait;
    if (now.time > wait) recording_.pairing.GiveUpBefore((now.time - wait).count(), replies);
  }
}

void PacketReader::KeepWithinLimits() {
  if (memory_ > limits_.unfinished) {
    // It goes well below the limit, so that this walk is rare.
    for (Flows& flows : flows_) {
      for (auto flow = flows.begin(); flow != flows.end() && memory_ > limits_.unfinished / 4 * 3;
           ++flow) {
        if (flow->tcp) flow->tcp->ReleaseMemory();
        flow->conversation.Forget();
        Account(flow);
      }
    }
  }
  recording_.pairing.GiveUpBeyond(limits_.unanswered);
}

}  // namespace nfsxdr::capture
