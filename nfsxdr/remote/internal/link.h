// RemoteLink: an Engine on a Transport, for any number of threads and for an event loop.
#ifndef NFSXDR_REMOTE_INTERNAL_LINK_H_
#define NFSXDR_REMOTE_INTERNAL_LINK_H_

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "nfsxdr/remote/internal/engine.h"
#include "nfsxdr/remote/internal/events.h"
#include "nfsxdr/remote/internal/transport.h"
#include "nfsxdr/remote/internal/url.h"

namespace nfsxdr::internal::remote {

// All that a RemoteClient and its files share. One mutex guards it, and is not held while a thread
// sleeps or a callback runs. Of the threads in blocking calls, one polls for all.
class RemoteLink : public std::enable_shared_from_this<RemoteLink> {
 public:
  // It is recursive so that an encoder of the caller's may look at a file.
  using Lock = std::unique_lock<std::recursive_mutex>;

  static ClientOr<std::shared_ptr<RemoteLink>> Create(std::string_view url, RemoteOptions options);
  RemoteLink(NfsUrl server, Addresses addresses, Security security, RemoteOptions given);
  ~RemoteLink();

  Lock Acquire() const { return Lock(mutex_); }

  // `done` is called from Service().
  template <class T>
  RequestId Start(Task<T> task, OnDone<T> done) {
    const Lock lock = Acquire();
    const RequestId id =
        engine.Start(std::move(task), [this, done = std::move(done)](T result) mutable {
          callbacks_.emplace_back(
              [done = std::move(done), result = Explained(std::move(result))]() mutable {
                if (done) done(std::move(result));
              });
        });
    Changed();
    return id;
  }

  // Blocks for the result. A transfer is cancelled if the program is interrupted.
  template <class T>
  T Run(Task<T> task, bool is_transfer = false) {
    Lock lock = Acquire();
    std::optional<T> result;
    const RequestId id = engine.Start(
        std::move(task), [&](T given) { result.emplace(Explained(std::move(given))); });
    Await(
        lock, [&] { return result.has_value(); },
        [&] {
          if (is_transfer) engine.Cancel(id, Interruption());
        });
    return *std::move(result);
  }

  // Drives all requests until `done()`, which any thread may ask.
  void Await(Lock& lock, const std::function<bool()>& done,
             const std::function<void()>& on_interrupt = {});
  // Call it, under the lock, after a change to the engine.
  void Changed();

  // As RemoteClient's.
  int fd();
  int timeout() const;
  void Service();

  // Sees to it that the lease is renewed while the program does not use the client.
  void KeepLease();
  // Keeps `reply` until this thread's next.
  Bytes KeepReply(std::vector<std::byte> reply);

  bool interrupted() const { return options.interrupted && options.interrupted(); }

  const NfsUrl url;
  RemoteOptions options;

 private:
  struct Sleeper {
    const std::function<bool()>& done;
    std::condition_variable_any* wake = nullptr;  // null for the one that polls
  };

  template <class T>
  T Explained(T result) const {
    return result.ok() ? std::move(result) : T(transport.Explain(ErrorOf(result)));
  }
  void Turn();
  void Advance(ClientTime now);
  void Sleep(Lock& lock, const std::function<bool()>& done);
  ClientTime WakeTime() const;

  mutable std::recursive_mutex mutex_;
  // What blocking calls wait on: the sockets and the timer; and a flag, for another thread's work.
  EventSet traffic_;
  EventTimer timer_;
  EventFlag poller_is_done_;
  // What the program's loop waits on: `traffic_`, and a flag for callbacks that are due.
  EventSet all_events_;
  EventFlag has_callbacks_;
  bool has_loop_ = false;

  std::vector<std::function<void()>> callbacks_;
  std::thread::id running_callbacks_;
  const Sleeper* poller_ = nullptr;
  std::vector<const Sleeper*> sleepers_;
  std::map<std::thread::id, std::vector<std::byte>> replies_;

  std::thread keeper_;
  std::condition_variable_any keeper_wake_;
  bool ending_ = false;

 public:
  Engine engine;
  Transport transport;
};

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_LINK_H_
