#include "nfsxdr/capture/traffic.h"

#include <sys/stat.h>

#include <csignal>
#include <memory>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "nfsxdr/capture/capture.h"
#include "nfsxdr/capture/input/gzip.h"
#include "nfsxdr/capture/streams.h"

namespace nfsxdr::capture {
namespace {

bool IsRegularFile(const std::string& path) {
  struct stat file = {};
  return (path == "-" ? fstat(0, &file) : stat(path.c_str(), &file)) == 0 && S_ISREG(file.st_mode);
}

struct TrafficFile {
  std::unique_ptr<Source> capture{};
  Input stream{};  // If it is no capture.
};

absl::StatusOr<TrafficFile> Open(const std::string& path, InputFormat format) {
  absl::StatusOr<std::unique_ptr<Source>> opened = OpenFile(path);
  if (!opened.ok()) return opened.status();
  std::unique_ptr<Source> source = *std::move(opened);
  absl::StatusOr<ByteSpan> start = source->Peek();
  if (start.ok() && KindOf(*start) == FileKind::kGzip) {
    source = Gunzip(std::move(source));
    start = source->Peek();
  }
  const auto failure = [&](const auto& why) {
    return absl::UnavailableError(absl::StrCat(source->name(), ": ", std::string(why)));
  };
  if (!start.ok()) return failure(start.status().message());
  // Blank lines before hex can look like the start of a pcapng file.
  const bool may_be_hex = format == InputFormat::kHex && internal::AsText(*start).starts_with('\n');
  if (KindOf(*start) == FileKind::kCapture && !may_be_hex) return TrafficFile{std::move(source)};
  if (KindOf(*start) != FileKind::kUnknown && !may_be_hex) return failure(HintAbout(*start));
  absl::StatusOr<Input> input = ReadInput(*source, format);
  if (!input.ok()) return absl::UnavailableError(input.status().message());
  if (KindOf(input->bytes) == FileKind::kCapture) return TrafficFile{OpenMemory(*std::move(input))};
  return TrafficFile{.stream = *std::move(input)};
}

// Ctrl-C is how `tcpdump | nfsxdr` ends. The first one only ends the input, so that the calls that
// are still unanswered get printed.
absl::Status ReadLiveCapture(Source& source, TrafficSink& sink) {
  struct sigaction before = {};
  struct sigaction once = {};
  once.sa_handler = [](int) { InterruptPipes(); };
  once.sa_flags = SA_RESETHAND | SA_RESTART;  // Output must not be cut short.
  sigaction(SIGINT, nullptr, &before);
  if (before.sa_handler == SIG_DFL) sigaction(SIGINT, &once, nullptr);
  const absl::Cleanup restore = [&] { sigaction(SIGINT, &before, nullptr); };
  return ReadCapture(source, sink);
}

}  // namespace

absl::Status ReadTraffic(std::span<const std::string> files, InputFormat format,
                         TrafficSink& sink) {
  if (files.empty() || files.size() > 2) {
    return absl::InvalidArgumentError("give a CAPTURE, or CALLS and perhaps REPLIES");
  }
  if (files.size() == 2 && files[0] == "-" && files[1] == "-") {
    return absl::InvalidArgumentError("only one file may be \"-\"");
  }
  Input streams[2];
  for (size_t i = 0; i < files.size(); ++i) {
    absl::StatusOr<TrafficFile> file = Open(files[i], format);
    if (!file.ok()) return file.status();
    if (file->capture && files.size() > 1) {
      return absl::InvalidArgumentError(file->capture->name() +
                                        " is a packet capture, so give it alone; to join several, "
                                        "use: mergecap -w - FILE...");
    }
    if (file->capture) {
      return IsRegularFile(files[i]) ? ReadCapture(*file->capture, sink)
                                     : ReadLiveCapture(*file->capture, sink);
    }
    streams[i] = std::move(file->stream);
  }
  return ReadStreams(streams[0], streams[1], sink);
}

bool IsCapture(const std::string& path) {
  if (path == "-" || !IsRegularFile(path)) return false;
  const absl::StatusOr<std::unique_ptr<Source>> source = OpenFile(path);
  return source.ok() && KindOf((*source)->Peek().value_or(ByteSpan())) != FileKind::kUnknown;
}

}  // namespace nfsxdr::capture
