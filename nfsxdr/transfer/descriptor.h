// Descriptor: owns a file descriptor.
#ifndef NFSXDR_TRANSFER_DESCRIPTOR_H_
#define NFSXDR_TRANSFER_DESCRIPTOR_H_

#include <unistd.h>

#include <utility>

namespace nfsxdr::transfer {

class Descriptor {
 public:
  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) close(fd_);
  }

  bool valid() const { return fd_ >= 0; }
  int get() const { return fd_; }

 private:
  int fd_;
};

}  // namespace nfsxdr::transfer

#endif  // NFSXDR_TRANSFER_DESCRIPTOR_H_
