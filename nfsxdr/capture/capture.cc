#include "nfsxdr/capture/capture.h"

#include <pcap/pcap.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "nfsxdr/capture/interfaces.h"

namespace nfsxdr::capture {
namespace {

// Lets libpcap, which takes only a FILE, read a source.
struct Feed {
  Source& source;
  TrafficSink& sink;
  absl::Status status{};
  Interfaces interfaces{};
  std::vector<std::byte> undone{};
  std::vector<char> buffer = std::vector<char>(size_t{128} << 10);

  FILE* Open() {
    const auto read = [](void* self, char* to, size_t size) {
      return static_cast<Feed*>(self)->Read(std::as_writable_bytes(std::span(to, size)));
    };
    FILE* file = fopencookie(this, "r", {read, nullptr, nullptr, nullptr});
    if (file == nullptr) throw std::bad_alloc();
    setvbuf(file, buffer.data(), _IOFBF, buffer.size());
    return file;
  }

  ssize_t Read(std::span<std::byte> to) {
    // glibc asks for a whole buffer, so it has room after the few bytes left from the last call.
    while (status.ok() && to.size() > undone.size()) {
      if (source.MayWait()) sink.OnWait();
      std::copy(undone.begin(), undone.end(), to.begin());
      const absl::StatusOr<size_t> count = source.Read(to.subspan(undone.size()));
      status = count.status();
      if (!count.ok()) break;
      const std::span<std::byte> bytes = to.first(undone.size() + *count);
      const size_t done = *count == 0 ? bytes.size() : interfaces.Disguise(bytes);
      undone.assign(bytes.begin() + done, bytes.end());
      if (done != 0 || *count == 0) return static_cast<ssize_t>(done);
    }
    return -1;
  }

  // Why libpcap failed, given its own words.
  std::string Explain(const std::string& error) const {
    if (!status.ok()) return std::string(status.message());
    if (absl::StrContains(error, "truncated")) return "the capture is cut off";
    return absl::StrCat("the capture is corrupt (", error, ")");
  }
};

std::optional<Link> LinkOf(int type) {
  constexpr int kRawInFiles = 101;
  constexpr int kIpOverInfiniBand = 242;
  constexpr int kLinuxCooked2 = 276;  // libpcap names it only since 1.10.
  switch (type) {
    case DLT_EN10MB:
      return kEthernet;
    case DLT_LINUX_SLL:
      return Link{16, 14};
    case kLinuxCooked2:
      return Link{20, 0};
    case kIpOverInfiniBand:
      return Link{44, 40};
    case DLT_NULL:
    case DLT_LOOP:
      return Link{4};
    case DLT_RAW:
    case kRawInFiles:
    case DLT_IPV4:
    case DLT_IPV6:
      return Link{};
    default:
      return std::nullopt;
  }
}

PacketTime TimeOf(const timeval& time) {
  constexpr int64_t kLastSecond = 9'000'000'000;  // 64 bits of nanoseconds end soon after it.
  return PacketTime(std::chrono::seconds(std::clamp<int64_t>(time.tv_sec, 0, kLastSecond)) +
                    std::chrono::nanoseconds(std::clamp<int64_t>(time.tv_usec, 0, 999'999'999)));
}

std::string UnreadLinkText(int type) {
  const char* name = pcap_datalink_val_to_description(type);
  return absl::StrCat("its link type is ", name != nullptr ? name : std::to_string(type),
                      ", and only Ethernet, Linux cooked, loopback, IPoIB and raw IP are read");
}

std::string WhyNoMessage(const PacketReader& reader) {
  if (reader.packets() == 0) return "the capture has no packets";
  std::string why = absl::StrCat("no RPC message over TCP or UDP is in the capture's ",
                                 reader.packets(), reader.packets() == 1 ? " packet" : " packets");
  if (reader.has_rdma()) return why + "; it has RoCE, and RPC over RDMA is not read";
  return reader.has_snapped_packets() ? absl::StrCat(why, "; perhaps ", kSnapAdvice) : why;
}

}  // namespace

absl::Status ReadCapture(Source& source, TrafficSink& sink, const CaptureLimits& limits) {
  const auto failure = [&](const auto&... parts) {
    return absl::DataLossError(absl::StrCat(source.name(), ": ", parts...));
  };
  Feed feed = {source, sink};
  FILE* file = feed.Open();
  char error[PCAP_ERRBUF_SIZE] = {};
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> pcap(
      pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error),
      pcap_close);
  if (!pcap) {
    std::fclose(file);
    return failure("in its header: ", feed.Explain(error));
  }
  const int file_type = pcap_datalink(pcap.get());
  if (!LinkOf(file_type)) return failure(UnreadLinkText(file_type));

  PacketReader reader(source.name(), limits, sink);
  std::optional<int> unread_type;
  pcap_pkthdr* header = nullptr;
  const u_char* data = nullptr;
  int outcome = 0;
  while ((outcome = pcap_next_ex(pcap.get(), &header, &data)) == 1) {
    const int type = feed.interfaces.TakeLinkType().value_or(file_type);
    const std::optional<Link> link = LinkOf(type);
    if (!link) unread_type = type;
    const Payload frame = {std::as_bytes(std::span(data, header->caplen)),
                           std::max(header->len, header->caplen)};
    reader.Add(link, frame, TimeOf(header->ts));
  }
  reader.Finish();
  if (outcome != PCAP_ERROR_BREAK) {
    return failure("after packet ", reader.packets(), ": ", feed.Explain(pcap_geterr(pcap.get())));
  }
  if (reader.messages() != 0) return absl::OkStatus();
  return failure(unread_type ? UnreadLinkText(*unread_type) : WhyNoMessage(reader));
}

}  // namespace nfsxdr::capture
