// Probe: asks a server awkward questions about one file. It only reads, and judges nothing.

#ifndef NFSXDR_CHECK_LIVE_PROBE_H_
#define NFSXDR_CHECK_LIVE_PROBE_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "nfsxdr/check/compound.h"
#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/local_copy.h"
#include "nfsxdr/check/read_rules.h"
#include "nfsxdr/remote/remote_client.h"

namespace nfsxdr::check {

class Probe {
 public:
  // A larger file is read only in windows, around at most this many of its holes' edges.
  static constexpr uint64_t kMaxWholeFile = 2 << 20;
  static constexpr size_t kMaxEdges = 12;
  static constexpr int kMaxCalls = 20000;

  // Borrows `findings`, and tells it what could not be asked, and why there is no verdict.
  Probe(std::string url, RemoteOptions options, Findings& findings);

  struct Outcome {
    // The file was the same before and after the questions.
    bool stood_still = false;
    // The file as READ gives it. It has zeros outside the windows, where no data was asked for.
    std::optional<LocalCopy> copy{};
  };

  // Call it once. It has one connection at a time.
  Outcome Run();

 private:
  using Effect = ClientCall::Effect;
  using Content = std::vector<std::vector<std::byte>>;  // by window

  bool Open(uint32_t max_reply_size);
  void ChooseWindows();
  std::optional<Content> ReadWindows();
  void AskAround(uint64_t mark);
  void AskForWindows();
  void FillReplies(const LocalCopy& copy, Effect effect);
  void AskForLists();

  // These return what lasts until the next call, or nothing after a failure.
  std::optional<Claim> Read(NfsOpnum4 opcode, uint64_t offset, uint64_t count,
                            Effect effect = Effect::kNone);
  std::optional<Claim> Seek(uint64_t offset, DataContent4 what);
  const OpResult* Ask(const NfsFh4& handle, const std::function<NfsArgop4()>& make,
                      Effect effect = Effect::kNone, uint32_t times = 1);
  bool Succeeded(const ClientError& error);

  const std::string url_;
  RemoteOptions options_;
  Findings& findings_;
  std::optional<RemoteFile> file_;
  uint64_t size_ = 0;
  std::set<uint64_t> marks_;  // the offsets around which reads are awkward
  std::vector<FileRange> windows_;
  std::set<NfsOpnum4> not_offered_;
  NfsArgop4 asked_;
  Compound reply_;
  int calls_left_ = kMaxCalls;  // set to 0 after a failure that ends the probe
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_PROBE_H_
