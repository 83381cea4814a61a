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
constexpr int kMostTunnels = 2;
constexpr uint16_t kRocePort = 4791;

}  // namespace

PacketReader::Flow::Flow(const Key& key, Recording& recording)
    : key(key),
      conversation(key.second ? Connection::Kind::kTcp : Connection::Kind::kUdp, key.first,
                   recording) {
  if (key.second) tcp.emplace(conversation);
}

void PacketReader::Add(const std::optional<Link>& link, Payload frame, PacketTime time) {
  ++packets_;
  Advance(time, frame.bytes.size());
  has_snapped_packets_ |= frame.bytes.size() < frame.length;
  Expire();
  if (const std::optional<IpPacket> packet = link ? ParseFrame(*link, frame) : std::nullopt) {
    AddIp(*packet, {packets_, time}, true, 0);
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
void PacketReader::AddIp(const IpPacket& packet, Stamp stamp, bool is_snapped, int tunnels) {
  if (packet.is_fragment()) {
    const auto joined = fragments_.Add(packet, stamp, recording_.now);
    if (joined) AddIp(joined->packet, stamp, joined->is_snapped, tunnels);
  } else if (const std::optional<IpPacket> inner = ParseTunnel(packet)) {
    if (tunnels < kMostTunnels) AddIp(*inner, stamp, is_snapped, tunnels + 1);
  } else if (const std::optional<Segment> segment = ParseSegment(packet)) {
    AddSegment(*segment, stamp, is_snapped);
  }
}

void PacketReader::AddSegment(const Segment& segment, Stamp stamp, bool is_snapped) {
  const int side = segment.destination < segment.source ? 1 : 0;
  const Key key = {{side == 0 ? segment.source : segment.destination,
                    side == 0 ? segment.destination : segment.source},
                   segment.is_tcp};
  auto known = by_key_.find(key);
  if (known != by_key_.end() && segment.is_tcp && !known->second->tcp->Fits(side, segment)) {
    Remove(std::exchange(known, by_key_.end())->second);
  }
  if (known == by_key_.end()) {
    has_rdma_ |= !segment.is_tcp && segment.destination.port == kRocePort;
    const bool may_begin = segment.is_tcp
                               ? segment.syn || segment.payload.length != 0
                               : GuessMessage(segment.payload.bytes, false).fit != Fit::kNo &&
                                     !segment.payload.bytes.empty();
    if (!may_begin) return;
  }
  const auto flow = known != by_key_.end() ? known->second : Create(key);
  if (segment.is_tcp) {
    Segment whole = segment;
    // What a lost IP fragment held is then missing like any other part of the stream.
    if (!is_snapped) whole.payload.length = whole.payload.bytes.size();
    flow->tcp->Add(side, whole, stamp, recording_.now);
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
  flow.conversation.Add(std::move(message), true);
}

PacketReader::Flows::iterator PacketReader::Create(const Key& key) {
  if (by_key_.size() >= limits_.flows) Remove(flows_[flows_[0].empty()].begin());
  return by_key_[key] = flows_[0].emplace(flows_[0].end(), key, recording_);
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
  by_key_.erase(flow->key);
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
    AddIp(joined->packet, joined->stamp, joined->is_snapped, kMostTunnels - 1);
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
