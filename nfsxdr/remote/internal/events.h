// The kernel's objects that a client waits on: an epoll set, a timer and a flag.
#ifndef NFSXDR_REMOTE_INTERNAL_EVENTS_H_
#define NFSXDR_REMOTE_INTERNAL_EVENTS_H_

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "nfsxdr/session/client/client_call.h"

namespace nfsxdr::internal::remote {

class EventSource {
 public:
  EventSource(const EventSource&) = delete;
  EventSource& operator=(const EventSource&) = delete;

  // Negative if it could not be made.
  int fd() const { return fd_; }

 protected:
  explicit EventSource(int fd) : fd_(fd) {}
  ~EventSource() {
    if (fd_ >= 0) close(fd_);
  }

 private:
  int fd_;
};

// Readable while any of its members is ready.
class EventSet : public EventSource {
 public:
  EventSet() : EventSource(epoll_create1(EPOLL_CLOEXEC)) {}

  bool Control(int operation, int member, uint32_t events = EPOLLIN,
               uint32_t tag = UINT32_MAX) const {
    epoll_event event = {.events = events, .data = {.u64 = 0}};
    event.data.u32 = tag;
    return epoll_ctl(fd(), operation, member, &event) == 0;
  }
};

// Readable while it is raised.
class EventFlag : public EventSource {
 public:
  EventFlag() : EventSource(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

  void Set(bool raised) {
    if (std::exchange(raised_, raised) == raised) return;
    eventfd_t count = 1;
    raised ? eventfd_write(fd(), count) : eventfd_read(fd(), &count);
  }

 private:
  bool raised_ = false;
};

class EventTimer : public EventSource {
 public:
  EventTimer() : EventSource(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {}

  // Makes it readable at `time`. It may be so earlier, which spares most calls a system call.
  void RingBy(ClientTime time, ClientTime now) {
    if (set_to_ <= time && set_to_ > now) return;
    set_to_ = time;
    itimerspec when = {};
    if (time != ClientTime::max()) {
      const int64_t wait =
          std::max<int64_t>(std::chrono::nanoseconds(std::max(time, now) - now).count(), 1);
      when.it_value = {static_cast<time_t>(wait / 1'000'000'000),
                       static_cast<long>(wait % 1'000'000'000)};
    }
    timerfd_settime(fd(), 0, &when, nullptr);
  }

 private:
  ClientTime set_to_ = ClientTime::max();
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_EVENTS_H_
