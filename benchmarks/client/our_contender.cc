#include <poll.h>

#include <optional>

#include "benchmarks/client/contender.h"
#include "nfsxdr/remote/remote_client.h"

namespace nfsxdr::bench {
namespace {

void Check(const ClientError& error) { Need(error.ok(), error.message); }

template <class T>
T ValueOf(ClientOr<T> result) {
  Check(result.error());
  return *std::move(result);
}

class Ours final : public Contender {
 public:
  explicit Ours(const std::string& port)
      : client_(ValueOf(RemoteClient::Connect("nfs://127.0.0.1:" + port + "/"))) {}

  void Open(const std::string& name, bool write) override {
    file_ = ValueOf(client_.Open(name, {.write = write}));
  }
  void Flush() override { Check(file_->Flush()); }
  void Close() override { Check(file_->Close()); }
  size_t Read(uint64_t offset, std::span<std::byte> memory) override {
    return ValueOf(file_->Read(offset, memory));
  }

  void StartRead(uint64_t offset, std::span<std::byte> memory) override {
    file_->StartRead(offset, memory,
                     [this](ClientOr<size_t> count) { ended(ValueOf(std::move(count))); });
  }
  void StartWrite(uint64_t offset, std::span<const std::byte> data) override {
    file_->StartWriteUnstable(offset, data, [this, size = data.size()](const ClientError& error) {
      Check(error);
      ended(size);
    });
  }
  void Poll() override {
    pollfd watched = {client_.fd(), client_.events(), 0};
    poll(&watched, 1, -1);
    client_.Service();
  }
  bool splits_reads() const override { return true; }

 private:
  RemoteClient client_;
  std::optional<RemoteFile> file_;
};

}  // namespace

std::unique_ptr<Contender> ConnectOurs(const std::string& port) {
  return std::make_unique<Ours>(port);
}

}  // namespace nfsxdr::bench
