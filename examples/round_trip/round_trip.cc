// One READ_PLUS from a client to a server and back, in memory.

#include <cstdio>
#include <string>

#include "nfsxdr/nfsxdr.h"

namespace {

constexpr uint32_t kSize = 8200;

// "head", zeros, and "tail".
class File : public nfsxdr::ReadSource {
  Size GetSize() override { return {.bytes = kSize}; }
  void Read(nfsxdr::DataSlot& slot) override {
    size_t offset = slot.offset();
    for (const iovec& page : slot.fragments()) {
      offset += contents_.copy(static_cast<char*>(page.iov_base), page.iov_len, offset);
    }
    slot.Done(slot.size());
  }

  const std::string contents_ = "head" + std::string(kSize - 8, '\0') + "tail";
};

struct Handler {
  static nfsxdr::Sequence4Res On(const nfsxdr::Sequence4Args& /*args*/) {
    return nfsxdr::Sequence4Res::Ok({});
  }
  nfsxdr::Step On(const nfsxdr::ReadPlus4Args& args, nfsxdr::Answer<nfsxdr::ReadPlus4Res>& answer) {
    return answer.From(args, file, {.min_hole = 4});
  }

  File file;
};

}  // namespace

int main() {
  nfsxdr::InlineXdrBuf<256> call;
  const nfsxdr::ReadPlus4Args request = {.count = kSize};
  if (!EncodeCall(call, {.xid = 1}, nfsxdr::Sequence4Args(), request).ok()) return 1;

  std::byte memory[kSize];
  const iovec pages[] = {{memory, sizeof memory}};
  nfsxdr::InlineXdrBuf<1024> reply(pages);
  Handler handler;
  const nfsxdr::Bytes received = call.bytes().Slice(nfsxdr::kRecordMarkSize);
  if (nfsxdr::ServerCall(reply).Serve(received, handler) != nfsxdr::Served::kReply) return 1;

  std::string copy(kSize, '?');
  nfsxdr::ReadPlusLanding read({0, kSize}, kSize, std::as_writable_bytes(std::span(copy)));
  const nfsxdr::Bytes answer = reply.bytes().Slice(nfsxdr::kRecordMarkSize);
  if (!DecodeReply(answer, /*xid=*/1, nfsxdr::Sequence4Res(), read).ok()) return 1;
  std::printf("nfsxdr %s: %zu bytes on the wire, %zu landed, %s...%s\n", NFSXDR_VERSION_STRING,
              reply.size(), read.bytes(), copy.c_str(), copy.c_str() + kSize - 4);
}
