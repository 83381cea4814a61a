// Round: runs steps in a new folder, and holds each reply to a model of what the folder holds.

#ifndef NFSXDR_CHECK_LIVE_ROUND_H_
#define NFSXDR_CHECK_LIVE_ROUND_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "nfsxdr/check/findings.h"
#include "nfsxdr/check/live/recorded_clients.h"
#include "nfsxdr/check/live/scratch.h"
#include "nfsxdr/check/live/steps.h"
#include "nfsxdr/check/writes/change.h"
#include "nfsxdr/check/writes/known_bytes.h"

namespace nfsxdr::check {

// What all rounds share.
struct Setting {
  RecordedClients& clients;
  Scratch& scratch;
  Findings& findings;
  std::function<bool()> interrupted;
  uint64_t max_read = 0;
  uint64_t max_write = 0;
  bool folds_case = false;
  bool keeps_holes = false;  // It is set once a reply shows that.
};

class Round {
 public:
  enum class End {
    kNotYet,
    kFault,    // The folder no longer agrees with the model.
    kStopped,  // The check cannot go on, and error() says why.
  };

  // Borrows `setting`.
  explicit Round(Setting& setting) : setting_(setting), findings_(setting.findings) {}

  // Makes the folder in which the steps run, and returns its handle.
  std::optional<NfsFh4> Begin(const NfsFh4& parent, const std::string& name);
  // Does nothing once the round has ended.
  void Take(const Step& step);
  // Call it before the folder is removed.
  void CloseFiles();

  End end() const { return end_; }
  const ClientError& error() const { return error_; }
  // What has been done, in words.
  const std::vector<std::string>& log() const { return log_; }

 private:
  // A file or a folder, as it should be.
  struct Node {
    bool is_folder = false;
    NfsFh4 handle;
    std::optional<uint64_t> fileid;
    uint32_t links = 1;
    std::map<std::string, std::shared_ptr<Node>> entries;
    std::optional<uint64_t> change;  // of a folder, as it was last given
    uint64_t size = 0;
    KnownBytes bytes;
    std::vector<FileRange> touched;
    std::optional<Verifier4> unstable;  // the verifier of writes that are not yet committed
    std::array<std::optional<Stateid4>, RecordedClients::kCount> opens;
  };
  using NodePtr = std::shared_ptr<Node>;
  using Statuses = std::initializer_list<Nfsstat4>;
  using Verb = Step::Verb;

  // round.cc: asking, and what an answer means.
  bool is_running() const { return end_ == End::kNotYet; }
  template <class... Args>
  void Log(const absl::FormatSpec<Args...>& format, const Args&... args) {
    log_.push_back(absl::StrFormat("client %d: %s", client_ + 1, absl::StrFormat(format, args...)));
  }
  void Stop(ClientError why);
  // Nothing if the round has ended.
  std::optional<Reply> Ask(const std::vector<NfsArgop4>& operations);
  // For what should succeed. `excuses` are the errors of a server that lacks `what`.
  bool Succeeded(const std::optional<Reply>& reply, Statuses excuses = {}, const char* what = "");
  void ExpectRefusal(const std::optional<Reply>& reply, Statuses statuses, const char* why);
  // Records the rule as kept or broken, and returns which. Only kChange leaves the round running.
  template <class... Args>
  bool Require(bool kept, Rule rule, const Reply& reply, const OpResult& result,
               const absl::FormatSpec<Args...>& format, const Args&... args) {
    if (kept) findings_.Pass(rule);
    if (!kept) Break(Fault::Worded(rule, result.at, absl::StrFormat(format, args...)), reply);
    return kept;
  }
  void Break(const Fault& fault, const Reply& reply);
  void Audit(const NodePtr& folder, const std::string& name);

  // round_names.cc
  NodePtr MakeFolder(Node& parent, const std::string& name);
  // These make what is missing, and return null if they cannot.
  NodePtr FolderAt(const std::string& name);
  NodePtr OpenFileAt(const Path& path);
  NodePtr Open(const Path& path, std::optional<Createmode4> how, bool truncates);
  NodePtr AdoptNew(const Reply& reply, Node& parent, const std::string& name, bool is_folder);
  bool IsSameFile(const Reply& reply, size_t getfh, Node& node, const std::string& name);
  void LookUp(Node& folder, const std::string& name);
  void NamesChanged(Node& folder, const Reply& reply);
  void RenameOrLink(const Step& step);
  void Remove(const Path& path);
  void Unlinked(Node& node);
  void JudgeListing(const Node& folder);
  void TryBadName(const Step& step);

  // round_data.cc
  void TakeDataStep(const Step& step);
  void Write(Node& file, uint64_t offset, internal::ByteSpan data, StableHow4 stable);
  void Copy(const Step& step);
  // Runs an operation that changes `file`, and returns how many bytes it covered. `copied` is what
  // a COPY or CLONE should put there.
  uint64_t Modify(Node& file, const NfsArgop4& operation, const Node* source = nullptr,
                  internal::ByteSpan copied = {});
  // Returns whether that made the file different.
  bool Apply(const Change& change, Node& file);
  bool JudgeSize(const Reply& reply, size_t getattr, Node& file, const char* after);
  // Returns false if the server says that it has lost writes.
  bool Commit(Node& file);
  void WritesWereLost(Node& file);
  // For a file that is not as it should be. If it returns true, the round has ended.
  bool IsExcusedByLoss(Node& file);
  // Returns where the read ended, or nothing if there is no going on.
  std::optional<uint64_t> Read(Node& file, const NfsArgop4& operation);
  void ReadRange(Node& file, FileRange range, bool plus);
  void ReadBack(Node& file);
  bool HasMinorVersion2(NfsOpnum4 opcode);

  Setting& setting_;
  Findings& findings_;
  NodePtr top_;
  std::vector<NodePtr> nodes_;  // all that were made
  int client_ = 0;              // who asks
  End end_ = End::kNotYet;
  ClientError error_;
  std::vector<std::string> log_;
};

// The attributes that the model follows.
NfsArgop4 GetModelledAttributes();
// The arguments of a SETATTR or a creation, with the memory that they borrow.
class NewAttributes {
 public:
  NewAttributes(std::optional<uint32_t> mode, std::optional<uint64_t> size);
  NewAttributes(const NewAttributes&) = delete;
  NewAttributes& operator=(const NewAttributes&) = delete;

  const Fattr4& get() const { return attributes_; }

 private:
  std::array<std::byte, 16> memory_{};
  Fattr4 attributes_;
};

}  // namespace nfsxdr::check

#endif  // NFSXDR_CHECK_LIVE_ROUND_H_
