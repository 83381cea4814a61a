#include "nfsxdr/server/directory/internal/watches.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/vfs.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>
#include <future>
#include <system_error>
#include <utility>

namespace nfsxdr::internal::serving {
namespace {

// It goes only to the listener, which has it blocked, so the program needs no handler and sees
// nothing. Were it to stray, it is ignored by default.
constexpr int kLeaseSignal = SIGURG;

}  // namespace

std::chrono::seconds LongestHoldAt(const Node& root) {
  constexpr uint32_t kZfsMagic = 0x2fc12fc1;
  constexpr uint32_t kLocalKinds[] = {EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                      F2FS_SUPER_MAGIC, TMPFS_MAGIC,     kZfsMagic};
  struct statfs info = {};
  int seconds = 0;
  if (fstatfs(root.fd.get(), &info) != 0 ||
      std::ranges::count(kLocalKinds, static_cast<uint32_t>(info.f_type)) == 0 ||
      !(std::ifstream("/proc/sys/fs/lease-break-time") >> seconds)) {
    return {};
  }
  return seconds > 0 ? std::chrono::seconds(seconds) : FileSystemTraits().max_hold;
}

Watches::~Watches() {
  if (!listener_.joinable()) return;
  eventfd_write(stop_.get(), 1);
  listener_.join();
}

bool Watches::Start() {
  if (listener_.joinable()) return true;
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, kLeaseSignal);
  signals_ = OwnedFd(signalfd(-1, &wanted, SFD_NONBLOCK | SFD_CLOEXEC));
  events_ = OwnedFd(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  stop_ = OwnedFd(eventfd(0, EFD_CLOEXEC));
  if (!signals_.valid() || !events_.valid() || !stop_.valid()) return false;
  std::promise<pid_t> ready;
  std::future<pid_t> id = ready.get_future();
  try {
    listener_ = std::thread([this, ready = std::move(ready)]() mutable {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, nullptr);
      ready.set_value(gettid());
      Listen();
    });
  } catch (const std::system_error&) {
    return false;
  }
  listener_id_ = id.get();
  return true;
}

void Watches::ReadEvents() {
  char block[4096];
  for (ssize_t size = 0; (size = read(events_.get(), block, sizeof block)) > 0;) {
    inotify_event event = {};
    for (const char* next = block; next < block + size; next += sizeof event + event.len) {
      std::memcpy(&event, next, sizeof event);
      auto [watch, end] = (event.mask & IN_Q_OVERFLOW) != 0
                              ? std::pair(watches_.begin(), watches_.end())
                              : watches_.equal_range(event.wd);
      for (; watch != end; ++watch) watch->second.recall();
    }
  }
}

void Watches::Listen() {
  pollfd sources[] = {
      {stop_.get(), POLLIN, 0}, {signals_.get(), POLLIN, 0}, {events_.get(), POLLIN, 0}};
  while (poll(sources, std::size(sources), -1) < 0 || sources[0].revents == 0) {
    const std::lock_guard lock(mutex_);
    ReadEvents();
    // Signals that come together count as one, so each lease is asked.
    signalfd_siginfo signal = {};
    if (read(signals_.get(), &signal, sizeof signal) <= 0) continue;
    for (const auto& [number, watch] : watches_) {
      if (fcntl(watch.lease.get(), F_GETLEASE) != F_RDLCK) watch.recall();
    }
  }
}

std::shared_ptr<void> Watches::Add(OpenFilePtr file, Recall recall) {
  const std::string path = ProcPath(file->fd);
  OwnedFd lease(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  std::unique_lock lock(mutex_);
  if (!lease.valid() || watches_.size() >= limit_ || !Start()) return nullptr;
  // The kernel keeps an owner that is set before the lease.
  const f_owner_ex owner = {F_OWNER_TID, listener_id_};
  if (fcntl(lease.get(), F_SETSIG, kLeaseSignal) != 0 ||
      fcntl(lease.get(), F_SETOWN_EX, &owner) != 0 ||
      fcntl(lease.get(), F_SETLEASE, F_RDLCK) != 0) {
    return nullptr;
  }
  const int number =
      inotify_add_watch(events_.get(), path.c_str(), IN_ATTRIB | IN_MODIFY | IN_MOVE_SELF);
  if (number < 0) return nullptr;
  const auto watch =
      watches_.emplace(number, Watch{std::move(file), std::move(lease), std::move(recall)});
  lock.unlock();
  return {this, [watch](Watches* all) { all->Remove(watch); }};
}

void Watches::Remove(Table::iterator watch) {
  Table::node_type ended;
  const std::lock_guard lock(mutex_);
  // A child process may share the descriptor, so closing it is not enough.
  fcntl(watch->second.lease.get(), F_SETLEASE, F_UNLCK);
  ended = watches_.extract(watch);
  if (!watches_.contains(ended.key())) inotify_rm_watch(events_.get(), ended.key());
}

}  // namespace nfsxdr::internal::serving
