#include "nfsxdr/check/live/live.h"

#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nfsxdr/capture/streams.h"
#include "nfsxdr/check/live/probe.h"
#include "nfsxdr/check/recording.h"
#include "nfsxdr/walk/wire.h"
#include "nfsxdr/xdr/text.h"

namespace nfsxdr::check {
namespace {

// All that went over the connections of one or more clients.
class Recorder {
 public:
  struct Streams {
    std::string calls;
    std::string replies;
  };

  void Add(RemoteOptions::Traffic what, const Bytes& bytes) {
    if (what == RemoteOptions::Traffic::kConnected) {
      connections_.emplace_back();
    } else if (!is_full()) {
      Streams& streams = connections_.back();
      (what == RemoteOptions::Traffic::kSent ? streams.calls : streams.replies) += ToString(bytes);
      size_ += bytes.size();
    }
  }

  bool is_full() const { return size_ > kMaxRecordedBytes; }
  const std::vector<Streams>& connections() const { return connections_; }

 private:
  std::vector<Streams> connections_;
  size_t size_ = 0;
};

}  // namespace

void CheckServer(const std::string& url, RemoteOptions options, const LocalCopy* copy,
                 Findings& findings) {
  Recorder recorder;
  options.watch = [&](RemoteOptions::Traffic what, const Bytes& bytes) {
    recorder.Add(what, bytes);
    if (recorder.is_full()) findings.GiveUp("the server sent more than 128 MiB");
  };
  const Probe::Outcome outcome = Probe(url, options, findings).Run();
  if (copy == nullptr && outcome.copy) copy = &*outcome.copy;

  RecordingCheck check(outcome.stood_still ? copy : nullptr, findings, /*is_whole=*/true);
  int number = 0;
  for (const Recorder::Streams& streams : recorder.connections()) {
    const std::string name = absl::StrCat("the replies of connection ", ++number);
    // The Probe has said why, if the server sent no message.
    capture::ReadStreams({"the calls", internal::AsBytes(streams.calls), nullptr},
                         {name, internal::AsBytes(streams.replies), nullptr}, check)
        .IgnoreError();
  }
  check.Finish();
  if (findings.replies() != 0) findings.SkipAll("the write path, which --write tests");
}

}  // namespace nfsxdr::check
