#include "nfsxdr/server/network/internal/threads.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <system_error>
#include <utility>

#include "nfsxdr/server/internal/system.h"

namespace nfsxdr::internal::serving {
namespace {

constexpr std::chrono::milliseconds kStall{1};
// A tick each millisecond costs a busy server 8% of its speed, so until a call is seen to block the
// watchdog only takes samples.
constexpr std::chrono::milliseconds kBetweenSamples{10};
constexpr std::chrono::seconds kAlertAfterStall{2};
constexpr std::chrono::milliseconds kLongestComputation{20};
constexpr std::chrono::milliseconds kBetweenChores{250};
constexpr std::chrono::seconds kIdleLife{5};

int ThisThread() {
  thread_local const int id = gettid();
  return id;
}

// Whether it has a processor, or waits for one. Further threads would then only compete with it.
bool IsRunnable(int thread) {
  char path[40];
  char text[64] = {};
  std::snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
  const OwnedFd file(open(path, O_RDONLY | O_CLOEXEC));
  const char* after_name =
      read(file.get(), text, sizeof text - 3) > 0 ? std::strrchr(text, ')') : nullptr;
  return after_name != nullptr && after_name[2] == 'R';
}

}  // namespace

Threads::Watch::Watch(Threads& threads, Job on_stall)
    : threads_(threads), on_stall_(std::move(on_stall)), thread_(ThisThread()) {
  const std::lock_guard lock(threads_.watch_mutex_);
  threads_.watches_.push_back(this);
  threads_.was_watching_ = true;
  if (std::exchange(threads_.watchdog_sleeps_, false)) threads_.watch_changed_.notify_one();
}

Threads::Watch::~Watch() {
  const std::lock_guard lock(threads_.watch_mutex_);
  std::erase(threads_.watches_, this);
}

Threads::Watch::Finding Threads::Watch::Check(SteadyTime now, bool is_sample) {
  const uint64_t steps = steps_.load(std::memory_order_relaxed);
  if (std::exchange(seen_, steps) != steps) {
    seen_at_ = now;
    reported_ = false;
    return is_sample && !IsRunnable(thread_) ? Finding::kAsleep : Finding::kNone;
  }
  if (!reported_ && (now - seen_at_ >= kLongestComputation || !IsRunnable(thread_))) {
    reported_ = true;
    on_stall_();
  }
  return reported_ ? Finding::kStalled : Finding::kNone;
}

bool Threads::Start(unsigned max_threads, Job chores) {
  max_threads_ = max_threads;
  chores_ = std::move(chores);
  try {
    watchdog_ = std::thread(&Threads::Supervise, this);
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

void Threads::Supervise() {
  auto next_chores = std::chrono::steady_clock::now() + kBetweenChores;
  SteadyTime alert_until{};
  std::unique_lock lock(watch_mutex_);
  while (!watchdog_ends_) {
    // An idle server does not tick.
    watchdog_sleeps_ = !std::exchange(was_watching_, false) && watches_.empty();
    if (watchdog_sleeps_) watch_changed_.wait_until(lock, next_chores);
    const SteadyTime now = std::chrono::steady_clock::now();
    const bool is_sample = now >= alert_until;
    // The first calls after a rest are the likeliest to find nothing cached.
    bool looks_again = std::exchange(watchdog_sleeps_, false) || was_watching_;
    for (Watch* watch : watches_) {
      const Watch::Finding finding = watch->Check(now, is_sample);
      looks_again |= finding == Watch::Finding::kAsleep;
      if (finding == Watch::Finding::kStalled) alert_until = now + kAlertAfterStall;
    }
    if (looks_again) alert_until = std::max(alert_until, now + 2 * kStall);
    if (now >= next_chores) {
      next_chores = now + kBetweenChores;
      const auto run = [this] {
        chores_();
        doing_chores_ = false;
      };
      if (!doing_chores_.exchange(true) && !PostUrgently(run)) doing_chores_ = false;
    }
    watch_changed_.wait_for(lock, now < alert_until ? kStall : kBetweenSamples,
                            [&] { return watchdog_ends_; });
  }
}

bool Threads::AddThread() {
  try {
    std::thread thread(&Threads::Work, this);
    const std::thread::id id = thread.get_id();
    threads_[id] = std::move(thread);
  } catch (const std::system_error&) {
    return false;
  }
  ++idle_;
  return true;
}

void Threads::Post(Job job) {
  const std::lock_guard lock(mutex_);
  if (stopping_) return;
  jobs_.push_back(std::move(job));
  if (idle_ >= jobs_.size()) return has_job_.notify_one();
  is_full_ = threads_.size() >= max_threads_ || !AddThread();
}

bool Threads::PostUrgently(Job job) {
  const std::lock_guard lock(mutex_);
  if (stopping_ || (idle_ <= jobs_.size() && !AddThread())) return false;
  jobs_.push_front(std::move(job));
  ++urgent_;
  is_full_ = idle_ <= jobs_.size() && threads_.size() >= max_threads_;
  has_job_.notify_one();
  return true;
}

void Threads::Work() {
  std::unique_lock lock(mutex_);
  while (has_job_.wait_for(lock, kIdleLife, [&] { return stopping_ || !jobs_.empty(); }) &&
         !jobs_.empty()) {
    Job job = std::move(jobs_.front());
    jobs_.pop_front();
    if (urgent_ != 0) --urgent_;
    --idle_;
    lock.unlock();
    std::exchange(job, nullptr)();
    lock.lock();
    ++idle_;
    if (jobs_.empty()) is_full_ = false;
    // Threads that were added past the limit must not raise it, unless an urgent job counts on one.
    if (threads_.size() > max_threads_ && urgent_ < idle_) break;
  }
  --idle_;
  // Each thread that ends joins the one before it.
  std::thread before =
      std::exchange(last_ended_, std::move(threads_.extract(std::this_thread::get_id()).mapped()));
  thread_ended_.notify_all();
  lock.unlock();
  if (before.joinable()) before.join();
}

void Threads::Stop() {
  {
    const std::lock_guard lock(watch_mutex_);
    watchdog_ends_ = true;
    watch_changed_.notify_one();
  }
  if (watchdog_.joinable()) watchdog_.join();
  std::unique_lock lock(mutex_);
  stopping_ = true;
  has_job_.notify_all();
  thread_ended_.wait(lock, [&] { return threads_.empty(); });
  std::thread last = std::move(last_ended_);
  lock.unlock();
  if (last.joinable()) last.join();
}

}  // namespace nfsxdr::internal::serving
