#include "tests/posix/fuse_mount.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <string>
#include <string_view>

namespace nfsxdr::testing {
namespace {

constexpr uint64_t kFileNode = FUSE_ROOT_ID + 1;
constexpr uint32_t kMaxWrite = 128 << 10;
constexpr uint64_t kValidSeconds = 3600;

template <class T>
T As(std::string_view bytes) {
  T value = {};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

class Daemon {
 public:
  Daemon(int device, bool write_back) : device_(device), write_back_(write_back) {}

  void Run() {
    std::string request(2 * size_t{kMaxWrite}, 0);
    for (ssize_t size = 0; (size = read(device_, request.data(), request.size())) > 0;) {
      header_ = As<fuse_in_header>(request);
      Answer(std::string_view(request).substr(0, static_cast<size_t>(size)).substr(sizeof header_));
    }
  }

 private:
  void Answer(std::string_view body) {
    switch (header_.opcode) {
      case FUSE_INIT: {
        fuse_init_out out = {};
        out.major = FUSE_KERNEL_VERSION;
        out.minor = FUSE_KERNEL_MINOR_VERSION;
        out.flags = write_back_ ? FUSE_WRITEBACK_CACHE : 0;
        out.max_write = kMaxWrite;
        return Reply(out);
      }
      case FUSE_LOOKUP: {
        if (!body.starts_with("file")) return Send(ENOENT);
        fuse_entry_out out = {};
        out.nodeid = kFileNode;
        out.entry_valid = out.attr_valid = kValidSeconds;
        out.attr = AttributesOf(kFileNode);
        return Reply(out);
      }
      case FUSE_SETATTR:
        if (const auto in = As<fuse_setattr_in>(body);
            (in.valid & FATTR_SIZE) != 0 && ftruncate(storage_, static_cast<off_t>(in.size)) != 0) {
          return Send(errno);
        }
        [[fallthrough]];
      case FUSE_GETATTR:
        return Reply(fuse_attr_out{kValidSeconds, 0, 0, AttributesOf(header_.nodeid)});
      case FUSE_OPEN: {
        fuse_open_out out = {};
        out.open_flags = FOPEN_KEEP_CACHE;
        return Reply(out);
      }
      case FUSE_READ: {
        const auto in = As<fuse_read_in>(body);
        std::string data(in.size, 0);
        const ssize_t size = pread(storage_, data.data(), in.size, static_cast<off_t>(in.offset));
        return size < 0 ? Send(errno) : Send(0, data.data(), static_cast<size_t>(size));
      }
      case FUSE_WRITE: {
        const auto in = As<fuse_write_in>(body);
        const ssize_t size =
            pwrite(storage_, body.substr(sizeof in).data(), in.size, static_cast<off_t>(in.offset));
        return size < 0 ? Send(errno) : Reply(fuse_write_out{static_cast<uint32_t>(size), 0});
      }
      case FUSE_LSEEK: {
        const auto in = As<fuse_lseek_in>(body);
        const off_t at =
            lseek(storage_, static_cast<off_t>(in.offset), static_cast<int>(in.whence));
        return at < 0 ? Send(errno) : Reply(fuse_lseek_out{static_cast<uint64_t>(at)});
      }
      case FUSE_STATFS: {
        fuse_statfs_out out = {};
        out.st.namelen = 255;
        return Reply(out);
      }
      case FUSE_FORGET:
      case FUSE_BATCH_FORGET:
        return;
      default:
        return Send(ENOSYS);
    }
  }

  fuse_attr AttributesOf(uint64_t node) const {
    fuse_attr attributes = {};
    attributes.ino = node;
    attributes.size = static_cast<uint64_t>(lseek(storage_, 0, SEEK_END));
    attributes.mode = node == kFileNode ? S_IFREG | 0644 : S_IFDIR | 0755;
    attributes.nlink = 1;
    attributes.uid = getuid();
    attributes.gid = getgid();
    return attributes;
  }

  template <class T>
  void Reply(const T& body) {
    Send(0, &body, sizeof body);
  }

  void Send(int error, const void* body = nullptr, size_t size = 0) {
    fuse_out_header out = {static_cast<uint32_t>(sizeof out + size), -error, header_.unique};
    const iovec parts[] = {{&out, sizeof out}, {const_cast<void*>(body), size}};
    // It fails only for a request that is no longer wanted.
    [[maybe_unused]] const ssize_t sent = writev(device_, parts, 2);
  }

  int device_;
  bool write_back_;
  int storage_ = memfd_create("file", 0);
  fuse_in_header header_ = {};
};

// A user other than root may mount only in a user namespace.
bool EnterMountNamespace() {
  if (unshare(CLONE_NEWNS) != 0) {
    const std::string user = std::to_string(getuid());
    const std::string group = std::to_string(getgid());
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) return false;
    std::ofstream("/proc/self/setgroups") << "deny";
    std::ofstream("/proc/self/uid_map") << user + " " + user + " 1";
    std::ofstream("/proc/self/gid_map") << group + " " + group + " 1";
  }
  return mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
}

}  // namespace

FuseMount::FuseMount(bool write_back) {
  const int device = EnterMountNamespace() ? open("/dev/fuse", O_RDWR | O_CLOEXEC) : -1;
  const std::string options = "fd=" + std::to_string(device) +
                              ",rootmode=40000,user_id=" + std::to_string(getuid()) +
                              ",group_id=" + std::to_string(getgid());
  if (device < 0 || mount("test", directory().c_str(), "fuse", 0, options.c_str()) != 0) {
    failure_ = std::string("FUSE cannot be mounted here: ") + std::strerror(errno);
  } else {
    daemon_ = fork();
    if (daemon_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      Daemon(device, write_back).Run();
      _exit(0);
    }
  }
  if (device >= 0) close(device);
}

FuseMount::~FuseMount() {
  if (daemon_ <= 0) return;
  umount2(directory().c_str(), MNT_DETACH);
  kill(daemon_, SIGKILL);
  waitpid(daemon_, nullptr, 0);
}

}  // namespace nfsxdr::testing
