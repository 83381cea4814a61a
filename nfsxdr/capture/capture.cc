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
#include "nfsxdr/capture/pcapng.h"

namespace nfsxdr::capture {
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

  // Why a reader failed, given its own words.
  std::string Explain(const std::string& error) const {
    if (!status.ok()) return std::string(status.message());
    if (absl::StrContains(error, "truncated")) return "the capture is cut off";
    return absl::StrCat("the capture is corrupt (", error, ")");
  }
};

std::string AfterPacket(const PacketReader& reader, const std::string& why) {
  return absl::StrCat("after packet ", reader.packets(), ": ", why);
}

// These two return what is wrong with the file, if anything is.
std::string ReadPcap(Feed& feed, PacketReader& reader) {
  FILE* file = feed.Open();
  char error[PCAP_ERRBUF_SIZE] = {};
  const std::unique_ptr<pcap_t, void (*)(pcap_t*)> pcap(
      pcap_fopen_offline_with_tstamp_precision(file, PCAP_TSTAMP_PRECISION_NANO, error),
      pcap_close);
  if (!pcap) {
    std::fclose(file);
    return "in its header: " + feed.Explain(error);
  }
  const int type = pcap_datalink(pcap.get());
  if (!IsKnownLink(type)) {
    return absl::StrCat("it has ", LinkText(type),
                        ", and only Ethernet, Linux cooked, loopback, IPoIB and raw IP are read");
  }
  pcap_pkthdr* header = nullptr;
  const u_char* data = nullptr;
  int outcome = 0;
  while ((outcome = pcap_next_ex(pcap.get(), &header, &data)) == 1) {
    const Payload frame = {std::as_bytes(std::span(data, header->caplen)),
                           std::max(header->len, header->caplen)};
    reader.Add(type, frame, TimeOf(header->ts.tv_sec, header->ts.tv_usec));
  }
  return outcome == PCAP_ERROR_BREAK ? ""
                                     : AfterPacket(reader, feed.Explain(pcap_geterr(pcap.get())));
}

std::string ReadPcapng(Feed& feed, PacketReader& reader) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(feed.Open(), std::fclose);
  Pcapng pcapng(file.get());
  while (const std::optional<Pcapng::Record> record = pcapng.Next()) {
    reader.Add(record->link_type, record->frame, record->time);
  }
  return pcapng.error().empty() ? "" : AfterPacket(reader, feed.Explain(pcapng.error()));
}

std::string WhyNoMessage(const PacketReader& reader) {
  if (reader.packets() == 0) return "the capture has no packets";
  std::string why = absl::StrCat("no RPC message over TCP or UDP is in the capture's ",
                                 reader.packets(), reader.packets() == 1 ? " packet" : " packets");
  return reader.has_snapped_packets() ? absl::StrCat(why, "; perhaps ", kSnapAdvice) : why;
}

}  // namespace

absl::Status ReadCapture(Source& source, TrafficSink& sink, const CaptureLimits& limits) {
  const absl::StatusOr<ByteSpan> start = source.Peek();
  Feed feed = {source, sink, start.status()};
  PacketReader reader(source.name(), limits, sink);
  const bool is_pcapng = start.ok() && internal::AsText(*start).starts_with("\n\r\r\n");
  std::string fault = is_pcapng ? ReadPcapng(feed, reader) : ReadPcap(feed, reader);
  reader.Finish();
  if (fault.empty() && reader.messages() == 0) fault = WhyNoMessage(reader);
  if (fault.empty()) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat(source.name(), ": ", fault));
}

}  // namespace nfsxdr::capture
