// What a DirectoryFileSystem keeps, and the steps that its methods share.
#ifndef NFSXDR_SERVER_DIRECTORY_INTERNAL_STATE_H_
#define NFSXDR_SERVER_DIRECTORY_INTERNAL_STATE_H_

#include <array>
#include <optional>
#include <shared_mutex>
#include <string>
#include <type_traits>
#include <utility>

#include "nfsxdr/server/directory/internal/impersonation.h"
#include "nfsxdr/server/directory/internal/open_files.h"
#include "nfsxdr/server/directory/internal/passes.h"
#include "nfsxdr/server/directory/internal/tree.h"
#include "nfsxdr/server/directory/internal/versions.h"
#include "nfsxdr/server/directory/internal/watches.h"
#include "nfsxdr/server/directory_file_system.h"

namespace nfsxdr::internal::serving {

struct DirectoryState {
  DirectoryState(const std::string& path, const DirectoryOptions& chosen);

  // A file that is open is found even if it has been removed.
  Nfsstat4 Find(FileId id, NodePtr& node, struct statx& info, bool with_times = true);
  Nfsstat4 Find(FileId id, NodePtr& node);
  Nfsstat4 FindForIo(FileId id, bool to_write, OpenFilePtr& file, bool lingers = true);
  Nfsstat4 Describe(const Node& node, struct statx& info, FileStat& stat);
  Nfsstat4 Describe(const Node& node, FileStat& stat);
  Nfsstat4 Read(FileId id, std::span<ReadPiece> pieces);
  Nfsstat4 Fallocate(const Caller& caller, FileId id, int mode, FileRange range);
  // Nobody may plant a program that runs as the server's user.
  mode_t SafeMode(const Caller& caller, mode_t type, uint32_t mode) const;
  // Makes a change that takes `name` from the file that has it, if one has.
  template <class Change>
  Nfsstat4 Unname(const Node& directory, const std::string& name, Change change);

  // Makes a system call with the caller's rights.
  template <class Function>
  Nfsstat4 As(const Caller& caller, Function call) const {
    const Impersonation impersonation(caller, user == 0);
    NFSXDR_RETURN_IF_FAILED(impersonation.status());
    return StatusOfCall(call());
  }
  // The same for one that changes `node`. One that fails may have done a part.
  template <class Function>
  Nfsstat4 ChangeAs(const Caller& caller, const Node& node, Function call) {
    if (!options.writable) return Nfsstat4::kRofs;
    const Nfsstat4 status = As(caller, call);
    if (status == Nfsstat4::kOk || node.type == S_IFREG) versions.Note(node.id);
    return status;
  }

  // A truncation zeroes cached bytes, which a read at that moment would copy.
  std::shared_mutex& TruncationOf(FileId id) { return truncations[id.number % truncations.size()]; }

  const DirectoryOptions options;
  const uid_t user = geteuid();
  std::string error;
  Tree tree;
  OpenFiles open_files;
  Versions versions;
  Passes passes;
  Watches watches;
  std::array<std::shared_mutex, 251> truncations;
};

// Answers with what `work` returns: a status, and the result that it has set.
template <class Result, class Work>
void AnswerWith(Done<Result>& done, Work work) {
  if constexpr (std::is_void_v<Result>) {
    const Nfsstat4 status = work();
    status == Nfsstat4::kOk ? done() : done.Fail(status);
  } else {
    Result result{};
    const Nfsstat4 status = work(result);
    status == Nfsstat4::kOk ? done(std::move(result)) : done.Fail(status);
  }
}

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_DIRECTORY_INTERNAL_STATE_H_
