// Engine: runs a client's requests on its session, with no socket, thread or clock.
#ifndef NFSXDR_REMOTE_INTERNAL_ENGINE_H_
#define NFSXDR_REMOTE_INTERNAL_ENGINE_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "nfsxdr/remote/internal/journal.h"
#include "nfsxdr/remote/internal/pnfs/layouts.h"
#include "nfsxdr/remote/internal/task.h"
#include "nfsxdr/remote/remote_types.h"

namespace nfsxdr::internal::remote {

struct SharedFile;

// An object from a list of idle ones, to which it returns.
template <class T>
class Lease {
 public:
  using Idle = std::vector<std::unique_ptr<T>>;

  template <class... Args>
  explicit Lease(Idle& idle, Args&&... args) : idle_(idle) {
    if (idle.empty()) idle.push_back(std::make_unique<T>(std::forward<Args>(args)...));
    object_ = std::move(idle.back());
    idle.pop_back();
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() { idle_.push_back(std::move(object_)); }

  T& operator*() const { return *object_; }
  T* operator->() const { return object_.get(); }

 private:
  Idle& idle_;
  std::unique_ptr<T> object_;
};

class Engine {
 public:
  // Any more wait their turn, in order.
  static constexpr size_t kMaxRunning = 256;

  Engine(const ClientOptions& options, uint64_t max_unflushed, const LayoutOptions& pnfs = {});
  ~Engine();

  // `done` is called once, from Run() or Cancel(), and must not use the engine.
  template <class T, class Done>
  RequestId Start(Task<T> task, Done done) {
    queued_.push_back(Make(std::move(task), std::move(done)));
    return last_id_;
  }
  // Begins work of the client's own, at once.
  void Spawn(Task<ClientError> task);

  // The request is reported as failed. What it has on the wire ends before a later one begins.
  void Cancel(RequestId id, const ClientError& why);
  void SetDeadline(RequestId id, ClientTime deadline);

  // Call it after anything is done to the engine or the session. Returns whether a request moved.
  bool Run(ClientTime time);
  ClientTime next_deadline() const {
    return deadlines_.empty() ? ClientTime::max() : deadlines_.begin()->first;
  }
  bool idle() const { return running_.empty() && queued_.empty(); }

  ClientSession session;
  CopyPool copies;
  Layouts layouts;
  ClientTime now{};                                        // as of the latest Run()
  std::map<std::string, std::weak_ptr<SharedFile>> files;  // by handle
  Lease<SparseReader>::Idle readers;
  Lease<SparseReader>::Idle walkers;
  Lease<SparseWriter>::Idle writers;
  ReadStats read_stats;  // of the latest read or seek
  WriteStats write_stats;

 private:
  using Deadlines = std::multimap<ClientTime, RequestId>;

  struct Request : TaskContext {
    virtual ~Request() = default;
    virtual void Begin() = 0;
    virtual bool HasEnded() const = 0;
    // With the reason for cancelling it, or else its result.
    virtual void Report() = 0;

    RequestId id = 0;
    std::optional<Deadlines::iterator> deadline;
    bool reported = false;
    bool is_orphan = false;
  };

  template <class T, class Done>
  std::unique_ptr<Request> Make(Task<T> task, Done done) {
    struct Typed final : Request {
      Typed(Task<T> task, Done done) : task(std::move(task)), done(std::move(done)) {}
      void Begin() override { task.Begin(*this); }
      bool HasEnded() const override { return task.done(); }
      void Report() override { done(cancelled.ok() ? task.TakeResult() : T(cancelled)); }

      Task<T> task;
      Done done;
    };
    auto request = std::make_unique<Typed>(std::move(task), std::move(done));
    request->waits = &waits_;
    request->id = ++last_id_;
    return request;
  }

  ClientOptions WithCallbacks(ClientOptions options, bool has_pnfs);
  Request* Find(RequestId id);
  void Begin(std::unique_ptr<Request> request);
  void Report(Request& request);
  bool ResumeWaiters();
  bool Reap();
  bool Admit();

  RequestId last_id_ = 0;
  std::vector<Wait*> waits_;
  Deadlines deadlines_;
  std::deque<std::unique_ptr<Request>> queued_;
  std::vector<std::unique_ptr<Request>> running_;
  size_t orphans_ = 0;  // cancelled, but with a change under way
};

// Runs `step` for each index below `count`, `width` at a time, up to the first error.
Task<ClientError> InParallel(size_t count, size_t width,
                             const std::function<Task<ClientError>(size_t)>& step);
// Runs `task` to its end, and keeps from it that the request is cancelled.
Task<ClientError> Uncancellable(Task<ClientError>& task, Stake stake);

}  // namespace nfsxdr::internal::remote

#endif  // NFSXDR_REMOTE_INTERNAL_ENGINE_H_
