#include "benchmarks/codec/linux_traffic.h"

#include <fstream>
#include <iterator>
#include <map>
#include <optional>

namespace nfsxdr::bench {
namespace {

// By xid. Linux sends each record as one fragment.
std::map<uint32_t, std::span<const std::byte>> ReadRecords(const std::string& path,
                                                           std::string& contents) {
  std::ifstream file(path, std::ios::binary);
  contents.assign(std::istreambuf_iterator<char>(file), {});
  std::map<uint32_t, std::span<const std::byte>> records;
  RecordStream stream(contents, {});
  while (const std::optional<Bytes> record = stream.Next()) {
    records[PeekMessage(*record).value_or(MessageStart()).xid] = *record->chunks();
  }
  return records;
}

}  // namespace

template <class T, class List>
void LinuxTraffic::MakeArray(List& list, std::deque<std::vector<T>>& arrays) {
  list = arrays.emplace_back(list.begin(), list.end());
}

LinuxTraffic::LinuxTraffic(const std::string& path) {
  auto replies = ReadRecords(path + ".replies", replies_);
  for (const auto& [xid, call] : ReadRecords(path + ".calls", calls_)) {
    Decoder decoder(replies[xid]);
    ReplyHeader header;
    Compound4Res compound;
    if (!decoder.Get(header) || !decoder.Get(compound)) continue;  // the NULL procedure
    std::vector<NfsResop4> results(compound.resarray.begin(), compound.resarray.end());
    for (NfsResop4& result : results) {
      if (result.if_readdir() != nullptr && result.if_readdir()->if_resok4() != nullptr)
        MakeArray(result.if_readdir()->if_resok4()->reply.entries, entries_);
      if (result.if_read_plus() != nullptr && result.if_read_plus()->if_resok4() != nullptr)
        MakeArray(result.if_read_plus()->if_resok4()->contents, segments_);
    }
    exchanges_.push_back({call, replies[xid], results});
  }
}

}  // namespace nfsxdr::bench
