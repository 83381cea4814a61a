// A READDIR result of 1000 entries, each with twelve attributes.

#include "nfsxdr/nfs4/readdir.h"

#include <cstdint>
#include <string>
#include <vector>

#include "benchmarks/codec/file_attributes.h"

namespace nfsxdr::bench {
namespace {

constexpr size_t kEntries = 1000;

class Directory {
 public:
  Directory() : memory_(size_t{256} * kEntries), entries_(kEntries), fattrs_(kEntries) {
    for (uint64_t index = 0; index < kEntries; ++index) {
      files_.push_back({std::string(4 + index % 13, 'n') + std::to_string(index),
                        {.id = index, .change = 3 * index, .size = 999 * index}});
    }
  }

  Bytes Encode() {
    XdrBuf buf({.scratch = memory_, .fragments = fragments_});
    Encoder encoder(buf);
    ReaddirBuilder builder(encoder, request_);
    for (const File& file : files_) {
      Attributes attributes;
      Describe(file.info, attributes);
      if (!builder.Add(3 + file.info.id, file.name, attributes)) break;
    }
    return builder.Finish() == Nfsstat4::kOk && encoder.Finish() ? buf.bytes() : Bytes();
  }

  Bytes EncodeWithTirpc() {
    for (size_t index = 0; index < kEntries; ++index) {
      const File& file = files_[index];
      entries_[index] = {3 + file.info.id, Borrow<utf8string>(file.name),
                         fattrs_[index].Encode(file.info),
                         index + 1 < kEntries ? &entries_[index + 1] : nullptr};
    }
    READDIR4resok result = {{}, {entries_.data(), TRUE}};
    TirpcStream stream(memory_, XDR_ENCODE);
    xdr_READDIR4resok(stream.get(), &result);
    return stream.done();
  }

 private:
  struct File {
    std::string name;
    FileInfo info;
  };

  Readdir4Args request_ = {.maxcount = 1 << 20, .attr_request = kListed};
  std::vector<File> files_;
  std::vector<std::byte> memory_;
  iovec fragments_[2] = {};
  std::vector<entry4> entries_;
  std::vector<TirpcFattr> fattrs_;
};

uint64_t Decode(const Bytes& reply) {
  uint64_t sum = 0;
  ReaddirWalk walk([&](const Entry4& entry, const Attributes& attributes) {
    sum += entry.cookie + Glance(entry.name) + Sum(attributes);
  });
  return DecodeReply(reply, 0, walk).ok() && walk.eof() ? sum + Ends(walk.cookieverf().data(), 8)
                                                        : 0;
}

uint64_t DecodeWithTirpc(std::span<const std::byte> reply) {
  const std::span<const std::byte> input = reply.subspan(kReplyHeaders);
  READDIR4resok result{};
  if (xdr_READDIR4resok(TirpcStream(input, XDR_DECODE).get(), &result) == 0 ||
      result.reply.eof == 0)
    return 0;
  uint64_t sum = Ends(result.cookieverf, 8);
  for (const entry4* entry = result.reply.entries; entry != nullptr; entry = entry->nextentry) {
    sum += entry->cookie + Glance(entry->name.utf8string_val, entry->name.utf8string_len) +
           Sum(entry->attrs);
  }
  TirpcFree(xdr_READDIR4resok, result);
  return sum;
}

}  // namespace

void AddReaddirRows() {
  AddRow("READDIR of 1000 entries: encode", [](benchmark::State& state) {
    Directory directory;
    const std::vector<std::byte> wire = CopyOf(directory.EncodeWithTirpc());
    if (!Require(state, directory.Encode() == wire, "the bytes differ")) return;
    Compare(state, [&] { return directory.Encode().size(); },
            {Peer("libtirpc", [&] { return directory.EncodeWithTirpc().size(); }, 10)});
  });
  AddRow("READDIR of 1000 entries: decode", [](benchmark::State& state) {
    const std::vector<std::byte> wire = ReplyOf(NfsOpnum4::kReaddir, Directory().Encode());
    if (!Require(state, Decode(wire) != 0 && Decode(wire) == DecodeWithTirpc(wire),
                 "the values differ"))
      return;
    Compare(state, [&] { return Decode(wire); },
            {Peer("libtirpc", [&] { return DecodeWithTirpc(wire); }, 10)});
  });
  AddRow("READDIR of 1000 entries: decode from 4 KiB pages", [](benchmark::State& state) {
    const std::vector<std::byte> wire = ReplyOf(NfsOpnum4::kReaddir, Directory().Encode());
    ComparePaged(state, wire, Decode);
  });
}

}  // namespace nfsxdr::bench
