// DirectoryFileSystem: making, moving and removing names. No call here follows a symbolic link.
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include <cstdio>

#include "nfsxdr/server/directory/internal/state.h"

namespace nfsxdr {

using namespace internal::serving;  // NOLINT(google-build-using-namespace)

namespace {

int MakeEntry(int at, const char* name, const NewFile& file, mode_t mode, OwnedFd& opened) {
  switch (file.type) {
    case FileType::kRegular:
      opened = OwnedFd(openat(at, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
      return opened.get();
    case FileType::kDirectory:
      return mkdirat(at, name, mode);
    case FileType::kSymlink:
      return symlinkat(std::string(file.link_text).c_str(), at, name);
    default:
      return mknodat(at, name, ModeOfType(file.type) | mode,
                     makedev(file.device.major_number, file.device.minor_number));
  }
}

}  // namespace

template <class Change>
Nfsstat4 DirectoryState::Unname(const Node& directory, const std::string& name, Change change) {
  Node named;
  const bool exists = OpenChild(directory, name.c_str(), named) == Nfsstat4::kOk;
  NFSXDR_RETURN_IF_FAILED(change());
  if (exists) {
    versions.Note(named.id);
    open_files.StopLingering(named.id);
    tree.RememberIfGone(named);
  }
  return Nfsstat4::kOk;
}

void DirectoryFileSystem::Create(const Caller& caller, FileId directory, const std::string& name,
                                 const NewFile& file, Done<FileStat> done) {
  AnswerWith(done, [&](FileStat& stat) {
    // Linux would try again without end after DELAY.
    if (file.type == FileType::kRegular && !state_->open_files.MakeRoom())
      return Nfsstat4::kServerfault;
    NodePtr parent;
    NFSXDR_RETURN_IF_FAILED(state_->Find(directory, parent));
    const mode_t mode = state_->SafeMode(caller, ModeOfType(file.type), file.mode);
    OwnedFd opened;
    NFSXDR_RETURN_IF_FAILED(state_->ChangeAs(caller, *parent, [&] {
      return MakeEntry(parent->fd.get(), name.c_str(), file, mode, opened);
    }));
    NodePtr made;
    if (opened.valid()) {
      // Its mode may not let it be opened again.
      Node node;
      NFSXDR_RETURN_IF_FAILED(MakeNode(std::move(opened), node));
      made = state_->open_files.Add(std::move(node), /*can_write=*/true, /*lingers=*/true);
      state_->tree.Remember(made->id, *parent, name);
    } else {
      NFSXDR_RETURN_IF_FAILED(state_->tree.Lookup(*parent, name, made));
    }
    NFSXDR_RETURN_IF_FAILED(state_->Describe(*made, stat));
    // Another may have put a file of theirs in its place.
    if (stat.type != file.type) return Nfsstat4::kExist;
    // A client has applied its own umask, so that of this process is undone. Where a default access
    // control list decides, there was none.
    const uint32_t masked = mode & ACCESSPERMS & ~stat.mode;
    if (masked == 0 ||
        getxattr(ProcPath(parent->fd).c_str(), "system.posix_acl_default", nullptr, 0) > 0)
      return Nfsstat4::kOk;
    state_->ChangeAs(caller, *made,
                     [&] { return chmod(ProcPath(made->fd).c_str(), stat.mode | masked); });
    return state_->Describe(*made, stat);
  });
}

// What is followed is the link in /proc, and never a symbolic link that it names.
void DirectoryFileSystem::Link(const Caller& caller, FileId file, FileId directory,
                               const std::string& name, Done<> done) {
  AnswerWith(done, [&] {
    NodePtr node;
    NodePtr parent;
    struct statx info = {};
    // A file that has left the tree must not be brought back, even if it is open.
    NFSXDR_RETURN_IF_FAILED(state_->tree.Find(file, node, info));
    NFSXDR_RETURN_IF_FAILED(state_->Find(directory, parent));
    NFSXDR_RETURN_IF_FAILED(state_->ChangeAs(caller, *parent, [&] {
      return linkat(AT_FDCWD, ProcPath(node->fd).c_str(), parent->fd.get(), name.c_str(),
                    AT_SYMLINK_FOLLOW);
    }));
    state_->versions.Note(file);
    state_->tree.Remember(file, *parent, name);
    return Nfsstat4::kOk;
  });
}

void DirectoryFileSystem::Remove(const Caller& caller, FileId directory, const std::string& name,
                                 Done<> done) {
  AnswerWith(done, [&] {
    NodePtr parent;
    NFSXDR_RETURN_IF_FAILED(state_->Find(directory, parent));
    return state_->Unname(*parent, name, [&] {
      return state_->ChangeAs(caller, *parent, [&] {
        const int result = unlinkat(parent->fd.get(), name.c_str(), 0);
        return result == 0 || errno != EISDIR
                   ? result
                   : unlinkat(parent->fd.get(), name.c_str(), AT_REMOVEDIR);
      });
    });
  });
}

void DirectoryFileSystem::Rename(const Caller& caller, FileId from, const std::string& old_name,
                                 FileId to, const std::string& new_name, Done<> done) {
  AnswerWith(done, [&] {
    NodePtr source;
    NodePtr target;
    NFSXDR_RETURN_IF_FAILED(state_->Find(from, source));
    NFSXDR_RETURN_IF_FAILED(state_->Find(to, target));
    NFSXDR_RETURN_IF_FAILED(state_->Unname(*target, new_name, [&] {
      return state_->ChangeAs(caller, *target, [&] {
        return renameat(source->fd.get(), old_name.c_str(), target->fd.get(), new_name.c_str());
      });
    }));
    if (from != to) state_->versions.Note(from);
    if (NodePtr moved; state_->tree.Lookup(*target, new_name, moved) == Nfsstat4::kOk)
      state_->versions.Note(moved->id);
    return Nfsstat4::kOk;
  });
}

}  // namespace nfsxdr
