// libnfs is loaded at run time, so that the benchmark builds without it.
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>

#include "benchmarks/client/contender.h"

namespace nfsxdr::bench {
namespace {

class Libnfs final : public Contender {
 public:
  Libnfs(const std::string& library, const std::string& port)
      : library_(dlopen(library.c_str(), RTLD_NOW)) {
    Need(library_ != nullptr, "cannot load " + library);
    context_ = Find<void*()>("nfs_init_context")();
    // Contexts that are made within one second would share a name, and so a lease.
    Find<void(void*, const char*)>("nfs4_set_client_name")(context_, ("libnfs " + port).c_str());
    // Parsing a URL applies its options.
    const std::string url = "nfs://127.0.0.1/?version=4&nfsport=" + port;
    Find<void(void*)>("nfs_destroy_url")(
        Find<void*(void*, const char*)>("nfs_parse_url_dir")(context_, url.c_str()));
    Call("nfs_mount", "127.0.0.1", "/");
  }
  ~Libnfs() override { Find<void(void*)>("nfs_destroy_context")(context_); }

  void Open(const std::string& name, bool write) override {
    Call("nfs_open", ("/" + name).c_str(), write ? O_RDWR : O_RDONLY, &file_);
  }
  void Flush() override { Call("nfs_fsync", file_); }
  void Close() override { Call("nfs_close", file_); }
  size_t Read(uint64_t offset, std::span<std::byte> memory) override {
    return Call("nfs_pread", file_, memory.data(), memory.size(), offset);
  }

  void StartRead(uint64_t offset, std::span<std::byte> memory) override {
    Checked(read_(context_, file_, memory.data(), memory.size(), offset, Ended, this));
  }
  void StartWrite(uint64_t offset, std::span<const std::byte> data) override {
    Checked(write_(context_, file_, data.data(), data.size(), offset, Ended, this));
  }
  void Poll() override {
    pollfd watched = {fd_(context_), static_cast<short>(events_(context_)), 0};
    poll(&watched, 1, -1);
    Checked(service_(context_, watched.revents));
  }
  bool splits_reads() const override { return false; }

 private:
  using Transfer = int(void*, void*, const void*, size_t, uint64_t,
                       void (*)(int, void*, void*, void*), void*);

  template <class Function>
  Function* Find(const char* name) const {
    void* const found = dlsym(library_, name);
    Need(found != nullptr, std::string("libnfs has no ") + name);
    return reinterpret_cast<Function*>(found);
  }
  template <class... Args>
  int Call(const char* name, Args... args) {
    return Checked(Find<int(void*, Args...)>(name)(context_, args...));
  }
  int Checked(int result) const {
    if (result < 0)
      Need(false, std::string("libnfs: ") + Find<const char*(void*)>("nfs_get_error")(context_));
    return result;
  }
  static void Ended(int result, void* /*context*/, void* /*data*/, void* self) {
    auto& contender = *static_cast<Libnfs*>(self);
    contender.ended(contender.Checked(result));
  }

  void* library_;
  void* context_ = nullptr;
  void* file_ = nullptr;
  Transfer* read_ = Find<Transfer>("nfs_pread_async");
  Transfer* write_ = Find<Transfer>("nfs_pwrite_async");
  int (*fd_)(void*) = Find<int(void*)>("nfs_get_fd");
  int (*events_)(void*) = Find<int(void*)>("nfs_which_events");
  int (*service_)(void*, int) = Find<int(void*, int)>("nfs_service");
};

}  // namespace

std::unique_ptr<Contender> ConnectLibnfs(const std::string& library, const std::string& port) {
  return std::make_unique<Libnfs>(library, port);
}

}  // namespace nfsxdr::bench
