#include "nfsxdr/cli/traffic/capture.h"

#include <pcap/pcap.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

namespace nfsxdr::cli {
namespace {

// Lets libpcap, which takes only a FILE, read a source.
struct Feed {
  Source& source;
  TrafficSink& sink;
  absl::Status status{};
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
    if (!status.ok()) return -1;
    if (source.MayWait()) sink.OnWait();
    const absl::StatusOr<size_t> count = source.Read(to);
    status = count.status();
    return count.ok() ? static_cast<ssize_t>(*count) : -1;
  }

  // Why libpcap failed, given its own words.
  std::string Explain(const std::string& error) const {
    if (!status.ok()) return std::string(status.message());
    if (absl::StrContains(error, "truncated")) return "the capture is cut off";
    if (absl::StrContains(error, "of the first interface")) {
      return absl::StrCat("libpcap cannot read interfaces that differ (", error,
                          "); take one with: tshark -r FILE -Y frame.interface_id==0 -F pcap -w -");
    }
    return absl::StrCat("the capture is corrupt (", error, ")");
  }
};

std::optional<Link> LinkOf(int type) {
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
  const int type = pcap_datalink(pcap.get());
  const std::optional<Link> link = LinkOf(type);
  if (!link) {
    const char* name = pcap_datalink_val_to_description(type);
    return failure("its link type is ", name != nullptr ? name : std::to_string(type),
                   ", and only Ethernet, Linux cooked, loopback, IPoIB and raw IP are read");
  }

  PacketReader reader(source.name(), *link, limits, sink);
  pcap_pkthdr* header = nullptr;
  const u_char* data = nullptr;
  int outcome = 0;
  while ((outcome = pcap_next_ex(pcap.get(), &header, &data)) == 1) {
    reader.Add(
        {std::as_bytes(std::span(data, header->caplen)), std::max(header->len, header->caplen)},
        TimeOf(header->ts));
  }
  reader.Finish();
  if (outcome != PCAP_ERROR_BREAK) {
    return failure("after packet ", reader.packets(), ": ", feed.Explain(pcap_geterr(pcap.get())));
  }
  return reader.messages() != 0 ? absl::OkStatus() : failure(WhyNoMessage(reader));
}

}  // namespace nfsxdr::cli
