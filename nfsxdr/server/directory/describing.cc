// DirectoryFileSystem: finding files, and their attributes.
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "nfsxdr/server/directory/internal/state.h"
#include "nfsxdr/server/internal/devices.h"

namespace nfsxdr {

using namespace internal::serving;  // NOLINT(google-build-using-namespace)

namespace {

// Clients reach only these names, without the prefix.
constexpr std::string_view kXattrPrefix = "user.";

std::string XattrName(const std::string& key) { return std::string(kXattrPrefix) + key; }

size_t DescriptorLimit() {
  rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::min<rlim_t>(limit.rlim_cur, 1 << 30);
}

NodePtr OpenRoot(const std::string& path, std::string& error) {
  auto root = std::make_shared<Node>();
  if (MakeNode(OwnedFd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), *root) !=
      Nfsstat4::kOk) {
    error = "cannot serve " + path + ": " + std::strerror(errno);
  } else if (access(ProcPath(root->fd).c_str(), F_OK) != 0) {
    error = std::string("cannot use /proc/self/fd: ") + std::strerror(errno);
  }
  return root;
}

std::string ErrorInStripes(const DirectoryOptions& options) {
  if (options.stripe_unit == 0 || options.stripe_unit % 4096 != 0)
    return "the stripe unit must be a multiple of 4096";
  if (options.stripe_over.size() > kMaxDataFiles) return "cannot stripe over more than 256 servers";
  for (const std::string& address : options.stripe_over) {
    if (!UniversalAddressOf(address))
      return "cannot stripe over \"" + address + "\": it is not IPV4:PORT or [IPV6]:PORT";
  }
  return "";
}

}  // namespace

DirectoryState::DirectoryState(const std::string& path, const DirectoryOptions& chosen)
    : options(chosen),
      tree(OpenRoot(path, error), std::min<size_t>(DescriptorLimit() / 16, 4096)),
      open_files(std::min(options.max_open_files, DescriptorLimit() / 3)),
      watches(std::min({options.max_open_files / 4, DescriptorLimit() / 16, size_t{4096}})) {
  if (error.empty()) error = ErrorInStripes(options);
  if (!error.empty()) return;
  const std::string& named = options.layout_locks;
  const std::string why = passes.Open(named.empty() ? ProcPath(tree.root()->fd) : named);
  if (!why.empty()) error = "cannot open " + (named.empty() ? path : named) + ": " + why;
}

Nfsstat4 DirectoryState::Find(FileId id, NodePtr& node, struct statx& info, bool with_times) {
  node = open_files.Find(id, /*to_write=*/false);
  return node != nullptr ? StatAt(node->fd, "", info, with_times) : tree.Find(id, node, info);
}

Nfsstat4 DirectoryState::Find(FileId id, NodePtr& node) {
  struct statx info = {};
  return Find(id, node, info, /*with_times=*/false);
}

// Merely opening a device or a pipe has effects.
Nfsstat4 DirectoryState::FindForIo(FileId id, bool to_write, OpenFilePtr& file, bool lingers) {
  if (to_write && !options.writable) return Nfsstat4::kRofs;
  file = open_files.Find(id, to_write);
  if (file != nullptr) return Nfsstat4::kOk;
  NodePtr node;
  NFSXDR_RETURN_IF_FAILED(Find(id, node));
  if (node->type != S_IFREG) return Nfsstat4::kWrongType;
  OwnedFd fd(open(ProcPath(node->fd).c_str(), (to_write ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  NFSXDR_RETURN_IF_FAILED(StatusOfCall(fd.get()));
  file = open_files.Add({std::move(fd), id, node->device, node->type}, to_write, lingers);
  return Nfsstat4::kOk;
}

Nfsstat4 DirectoryState::Describe(const Node& node, struct statx& info, FileStat& stat) {
  uint64_t version = 0;
  NFSXDR_RETURN_IF_FAILED(versions.Look(node.fd, "", info, version));
  stat = FileStatOf(node.id, info, version);
  return Nfsstat4::kOk;
}

Nfsstat4 DirectoryState::Describe(const Node& node, FileStat& stat) {
  struct statx info = {};
  NFSXDR_RETURN_IF_FAILED(StatAt(node.fd, "", info));
  return Describe(node, info, stat);
}

mode_t DirectoryState::SafeMode(const Caller& caller, mode_t type, uint32_t mode) const {
  const bool is_own = user == 0 || caller.uid == 0 || caller.uid == user;
  return is_own || type == S_IFDIR ? mode : mode & ~(S_ISUID | S_ISGID);
}

DirectoryFileSystem::DirectoryFileSystem(const std::string& path, const DirectoryOptions& options)
    : state_(std::make_unique<DirectoryState>(path, options)) {}

DirectoryFileSystem::~DirectoryFileSystem() = default;

size_t DirectoryFileSystem::open_files() const { return state_->open_files.count(); }

uint64_t DirectoryFileSystem::searches() const { return state_->tree.searches(); }

FileSystemTraits DirectoryFileSystem::traits() const {
  const Node& root = *state_->tree.root();
  struct statx info = {};
  StatAt(root.fd, "", info);
  const auto step = std::div(static_cast<long>(TickOf(info)), long{kNanosecondsPerSecond});
  return {.root = root.id,
          .read_only = !state_->options.writable,
          .enforces_posix = true,
          .has_xattrs = fgetxattr(root.fd.get(), "user.any", nullptr, 0) >= 0 || errno != ENOTSUP,
          .lends = state_->options.zero_copy,
          .time_step = {step.quot, step.rem},
          .error = state_->error,
          .layouts = state_->options.stripe_over.empty() ? LayoutKind::kNone : LayoutKind::kFiles,
          .max_hold = LongestHoldAt(root)};
}

void DirectoryFileSystem::Tick() {
  state_->tree.DropTrails();
  state_->open_files.Tick();
}

void DirectoryFileSystem::Stat(const Caller& /*caller*/, FileId file, Done<FileStat> done) {
  AnswerWith(done, [&](FileStat& stat) {
    NodePtr node;
    struct statx info = {};
    NFSXDR_RETURN_IF_FAILED(state_->Find(file, node, info));
    return state_->Describe(*node, info, stat);
  });
}

void DirectoryFileSystem::StatForIo(const Caller& /*caller*/, FileId file, Done<FileStat> done) {
  NodePtr node;
  struct statx info = {};
  const Nfsstat4 status = state_->Find(file, node, info, /*with_times=*/false);
  status == Nfsstat4::kOk ? done(FileStatOf(file, info, 0)) : done.Fail(status);
}

void DirectoryFileSystem::Lookup(const Caller& /*caller*/, FileId directory,
                                 const std::string& name, Done<FileStat> done) {
  AnswerWith(done, [&](FileStat& stat) {
    NodePtr parent;
    NodePtr child;
    NFSXDR_RETURN_IF_FAILED(state_->Find(directory, parent));
    NFSXDR_RETURN_IF_FAILED(state_->tree.Lookup(*parent, name, child));
    return state_->Describe(*child, stat);
  });
}

void DirectoryFileSystem::Parent(const Caller& /*caller*/, FileId directory, Done<FileStat> done) {
  AnswerWith(done, [&](FileStat& stat) {
    NodePtr child;
    NodePtr parent;
    NFSXDR_RETURN_IF_FAILED(state_->Find(directory, child));
    NFSXDR_RETURN_IF_FAILED(state_->tree.Parent(*child, parent));
    return state_->Describe(*parent, stat);
  });
}

// A position is the file system's own, which survives a restart.
void DirectoryFileSystem::List(const Caller& /*caller*/, FileId directory, Listing& listing,
                               Done<> done) {
  AnswerWith(done, [&] {
    NodePtr node;
    DirectoryStream stream;
    NFSXDR_RETURN_IF_FAILED(state_->Find(directory, node));
    NFSXDR_RETURN_IF_FAILED(stream.Open(*node, static_cast<int64_t>(listing.after())));
    while (const dirent* entry = stream.Next()) {
      const char* name = entry->d_name;
      struct statx info = {};
      uint64_t version = 0;
      Nfsstat4 status = StatAt(node->fd, name, info);
      if (status == Nfsstat4::kOk) status = state_->versions.Look(node->fd, name, info, version);
      const int error = status == Nfsstat4::kOk ? 0 : errno;
      if (error == ENOENT || IsMountPoint(info)) continue;
      FileStat stat = {.id = {entry->d_ino}, .type = TypeOfMode(DTTOIF(entry->d_type))};
      if (error == 0) stat = FileStatOf({info.stx_ino}, info, version);
      if (error == 0 && listing.wants_generations()) {
        stat.id = IdOf(node->fd, name, info);
        state_->tree.Remember(stat.id, *node, name);
      }
      if (!listing.Add(name, entry->d_off, stat, error)) break;
    }
    return stream.status();
  });
}

void DirectoryFileSystem::ReadLink(const Caller& /*caller*/, FileId link, Done<std::string> done) {
  AnswerWith(done, [&](std::string& text) {
    NodePtr node;
    NFSXDR_RETURN_IF_FAILED(state_->Find(link, node));
    text.resize(PATH_MAX);
    const ssize_t size = readlinkat(node->fd.get(), "", text.data(), text.size());
    if (size >= 0) text.resize(size);
    return StatusOfCall(size);
  });
}

void DirectoryFileSystem::Space(const Caller& /*caller*/, Done<StorageSpace> done) {
  struct statvfs all = {};
  if (fstatvfs(state_->tree.root()->fd.get(), &all) != 0) return done.Fail(errno);
  done({all.f_blocks * all.f_frsize, all.f_bfree * all.f_frsize, all.f_bavail * all.f_frsize,
        all.f_files, all.f_ffree, all.f_favail});
}

// An access control list can give others more or less than the mode shows; not so root or the
// owner.
void DirectoryFileSystem::Access(const Caller& caller, const FileStat& file, uint32_t wanted,
                                 Done<uint32_t> done) {
  if (caller.uid == 0 || caller.uid == file.owner)
    return FileSystem::Access(caller, file, wanted, std::move(done));
  NodePtr node;
  if (const Nfsstat4 status = state_->Find(file.id, node); status != Nfsstat4::kOk)
    return done.Fail(status);
  if (getxattr(ProcPath(node->fd).c_str(), "system.posix_acl_access", nullptr, 0) < 0 &&
      (errno == ENODATA || errno == ENOTSUP)) {
    return FileSystem::Access(caller, file, wanted, std::move(done));
  }
  // Only root can ask the kernel on another's behalf.
  uint32_t granted = 0;
  for (const uint32_t right : {kMayRead, kMayWrite, kMayExecute}) {
    const auto ask = [&] {
      return syscall(SYS_faccessat2, node->fd.get(), "", right, AT_EMPTY_PATH | AT_EACCESS);
    };
    if ((wanted & right) != 0 && state_->user == 0 && state_->As(caller, ask) == Nfsstat4::kOk)
      granted |= right;
  }
  done(granted);
}

void DirectoryFileSystem::SetStat(const Caller& caller, FileId file, const StatChanges& changes,
                                  Done<> done) {
  AnswerWith(done, [&] {
    NodePtr node;
    NFSXDR_RETURN_IF_FAILED(state_->Find(file, node));
    const int fd = node->fd.get();
    const auto change = [&](auto call) { return state_->ChangeAs(caller, *node, call); };
    if (changes.owner || changes.group) {
      NFSXDR_RETURN_IF_FAILED(change([&] {
        return fchownat(fd, "", changes.owner.value_or(-1), changes.group.value_or(-1),
                        AT_EMPTY_PATH);
      }));
    }
    if (changes.mode && node->type != S_IFLNK) {
      const mode_t mode = state_->SafeMode(caller, node->type, *changes.mode);
      NFSXDR_RETURN_IF_FAILED(change([&] { return chmod(ProcPath(node->fd).c_str(), mode); }));
    }
    if (changes.size) {
      OpenFilePtr writer;
      NFSXDR_RETURN_IF_FAILED(state_->FindForIo(file, /*to_write=*/true, writer, false));
      const std::lock_guard lock(state_->TruncationOf(file));
      NFSXDR_RETURN_IF_FAILED(
          change([&] { return ftruncate(writer->fd.get(), static_cast<off_t>(*changes.size)); }));
    }
    if (!changes.accessed && !changes.modified) return Nfsstat4::kOk;
    const auto time = [&](const std::optional<timespec>& given) {
      if (!given) return timespec{0, UTIME_OMIT};
      return changes.times_are_now ? timespec{0, UTIME_NOW} : *given;
    };
    const timespec times[] = {time(changes.accessed), time(changes.modified)};
    return change([&] { return utimensat(fd, "", times, AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW); });
  });
}

void DirectoryFileSystem::GetXattr(const Caller& /*caller*/, FileId file, const std::string& key,
                                   Done<std::string> done) {
  AnswerWith(done, [&](std::string& value) {
    NodePtr node;
    NFSXDR_RETURN_IF_FAILED(state_->Find(file, node));
    value.resize(XATTR_SIZE_MAX);
    const ssize_t size =
        getxattr(ProcPath(node->fd).c_str(), XattrName(key).c_str(), value.data(), value.size());
    if (size >= 0) value.resize(size);
    return StatusOfCall(size);
  });
}

void DirectoryFileSystem::ListXattrs(const Caller& /*caller*/, FileId file,
                                     Done<std::vector<std::string>> done) {
  AnswerWith(done, [&](std::vector<std::string>& keys) {
    NodePtr node;
    NFSXDR_RETURN_IF_FAILED(state_->Find(file, node));
    char names[XATTR_LIST_MAX];
    const ssize_t size = listxattr(ProcPath(node->fd).c_str(), names, sizeof names);
    NFSXDR_RETURN_IF_FAILED(StatusOfCall(size));
    for (const char* next = names; next < names + size;) {
      const std::string_view name = next;
      next += name.size() + 1;
      if (name.starts_with(kXattrPrefix)) keys.emplace_back(name.substr(kXattrPrefix.size()));
    }
    return Nfsstat4::kOk;
  });
}

void DirectoryFileSystem::SetXattr(const Caller& caller, FileId file, const std::string& key,
                                   const std::string& value, XattrMode mode, Done<> done) {
  const int flags = (mode == XattrMode::kCreate ? XATTR_CREATE : 0) |
                    (mode == XattrMode::kReplace ? XATTR_REPLACE : 0);
  AnswerWith(done, [&] {
    NodePtr node;
    NFSXDR_RETURN_IF_FAILED(state_->Find(file, node));
    return state_->ChangeAs(caller, *node, [&] {
      return setxattr(ProcPath(node->fd).c_str(), XattrName(key).c_str(), value.data(),
                      value.size(), flags);
    });
  });
}

void DirectoryFileSystem::RemoveXattr(const Caller& caller, FileId file, const std::string& key,
                                      Done<> done) {
  AnswerWith(done, [&] {
    NodePtr node;
    NFSXDR_RETURN_IF_FAILED(state_->Find(file, node));
    return state_->ChangeAs(caller, *node, [&] {
      return removexattr(ProcPath(node->fd).c_str(), XattrName(key).c_str());
    });
  });
}

}  // namespace nfsxdr
