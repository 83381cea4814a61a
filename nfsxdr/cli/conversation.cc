#include "nfsxdr/cli/conversation.h"

#include <algorithm>
#include <cstdint>
#include <map>

#include "nfsxdr/print/internal/wire.h"

namespace nfsxdr::cli {
namespace {

using internal::ByteSpan;
using internal::WordAt;

constexpr size_t kMarkSize = 4;
constexpr uint32_t kLastFragment = 0x80000000;
constexpr uint32_t kReply = 1;
constexpr size_t kUnpaired = static_cast<size_t>(-1);

struct Fragment {
  ByteSpan data;
  bool ends_record = false;
};

// Takes one fragment, or as much of it as there is, off the front of `rest`.
Fragment TakeFragment(ByteSpan& rest) {
  if (rest.size() < kMarkSize) {
    rest = rest.last(0);
    return {rest};
  }
  const uint32_t mark = WordAt(rest, 0);
  const size_t length = mark & ~kLastFragment;
  const ByteSpan data = rest.subspan(kMarkSize, std::min(length, rest.size() - kMarkSize));
  rest = rest.subspan(kMarkSize + data.size());
  return {data, (mark & kLastFragment) != 0 && data.size() == length};
}

struct Entry {
  Record record;
  bool is_reply = false;
  std::optional<uint32_t> xid;
  size_t partner = kUnpaired;  // An index among the entries of the stream that holds it.
};

std::vector<Entry> SplitRecords(ByteSpan bytes, int stream) {
  std::vector<Entry> entries;
  for (ByteSpan rest = bytes; !rest.empty();) {
    Entry& entry = entries.emplace_back();
    Record& record = entry.record;
    record.stream = stream;
    record.offset = bytes.size() - rest.size();
    while (!rest.empty() && !record.complete) record.complete = TakeFragment(rest).ends_record;
    record.marked = bytes.subspan(record.offset, bytes.size() - rest.size() - record.offset);
    if (const std::vector<std::byte> start = record.Message(8); start.size() == 8) {
      entry.xid = WordAt(start, 0);
      entry.is_reply = WordAt(start, 4) == kReply;
    }
  }
  return entries;
}

// An xid may come again, in a retransmission: each reply takes the first call that is left.
void Pair(std::vector<Entry>& calls, std::vector<Entry>& replies) {
  std::multimap<uint32_t, size_t> waiting;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (calls[i].xid && !calls[i].is_reply) waiting.emplace(*calls[i].xid, i);
  }
  for (size_t i = 0; i < replies.size(); ++i) {
    if (!replies[i].is_reply) continue;
    const auto call = waiting.lower_bound(*replies[i].xid);
    if (call == waiting.end() || call->first != *replies[i].xid) continue;
    replies[i].partner = call->second;
    calls[call->second].partner = i;
    waiting.erase(call);
  }
}

}  // namespace

std::vector<std::byte> Record::Message(size_t limit) const {
  std::vector<std::byte> message;
  for (ByteSpan rest = marked; !rest.empty() && message.size() < limit;) {
    const ByteSpan data = TakeFragment(rest).data;
    internal::Append(message, data.first(std::min(data.size(), limit - message.size())));
  }
  return message;
}

size_t Record::StreamOffset(size_t message_offset) const {
  for (ByteSpan rest = marked; !rest.empty();) {
    const ByteSpan data = TakeFragment(rest).data;
    if (message_offset < data.size()) {
      return offset + (data.data() - marked.data()) + message_offset;
    }
    message_offset -= data.size();
  }
  return offset + marked.size();
}

std::vector<Exchange> PairRecords(ByteSpan from_client, ByteSpan from_server) {
  std::vector<Entry> client = SplitRecords(from_client, 0);
  std::vector<Entry> server = SplitRecords(from_server, 1);
  std::vector<Entry>& answers = server.empty() ? client : server;
  Pair(client, answers);
  Pair(server, client);

  std::vector<Exchange> exchanges;
  const auto add = [&](const Entry& entry, const std::vector<Entry>& replies) {
    if (entry.partner == kUnpaired) {
      Exchange& alone = exchanges.emplace_back();
      (entry.is_reply ? alone.reply : alone.call) = entry.record;
    } else if (!entry.is_reply) {
      exchanges.push_back({entry.record, replies[entry.partner].record});
    }
  };
  // The streams have no clock. What the server began goes before the next reply that it sent.
  size_t next = 0;
  const auto catch_up = [&](size_t end) {
    for (; next < std::min(end, server.size()); ++next) add(server[next], client);
  };
  for (const Entry& entry : client) {
    if (entry.partner != kUnpaired) catch_up(entry.partner + 1);
    add(entry, answers);
  }
  catch_up(server.size());
  return exchanges;
}

}  // namespace nfsxdr::cli
