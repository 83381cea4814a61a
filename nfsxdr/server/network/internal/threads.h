// Threads: as many as there is work for, and a watchdog that notices when one of them blocks.
#ifndef NFSXDR_SERVER_NETWORK_INTERNAL_THREADS_H_
#define NFSXDR_SERVER_NETWORK_INTERNAL_THREADS_H_

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace nfsxdr::internal::serving {

using SteadyTime = std::chrono::steady_clock::time_point;

// Thread-safe.
class Threads {
 public:
  using Job = std::function<void()>;

  // While it lasts, the watchdog calls `on_stall` once for each step of this thread that blocks for
  // over a millisecond, or computes for twenty. If none has lately, it may take ten more to notice.
  class Watch {
   public:
    Watch(Threads& threads, Job on_stall);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    void Step() {
      steps_.store(steps_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    }

   private:
    friend class Threads;

    enum class Finding : uint8_t { kNone, kAsleep, kStalled };

    Finding Check(SteadyTime now, bool is_sample);

    Threads& threads_;
    const Job on_stall_;
    const int thread_;
    std::atomic<uint64_t> steps_ = 1;
    uint64_t seen_ = 0;
    SteadyTime seen_at_{};
    bool reported_ = false;
  };

  ~Threads() { Stop(); }

  // `chores` runs four times a second. False if the system has no thread to spare.
  bool Start(unsigned max_threads, Job chores);
  // Runs `job` on an idle thread, or a new one, or else when one is free.
  void Post(Job job);
  // Runs `job` now, even past the limit. False if the system has no thread to spare.
  bool PostUrgently(Job job);
  bool is_full() const { return is_full_.load(std::memory_order_relaxed); }
  // Returns when all jobs are over.
  void Stop();

 private:
  bool AddThread();
  void Work();
  void Supervise();

  unsigned max_threads_ = 0;
  Job chores_;
  std::atomic<bool> doing_chores_ = false;
  std::atomic<bool> is_full_ = false;

  std::mutex watch_mutex_;  // is taken before the other
  std::condition_variable watch_changed_;
  std::vector<Watch*> watches_;
  bool was_watching_ = false;
  bool watchdog_sleeps_ = false;
  bool watchdog_ends_ = false;
  std::thread watchdog_;

  std::mutex mutex_;
  std::condition_variable has_job_;
  std::condition_variable thread_ended_;
  std::deque<Job> jobs_;
  std::map<std::thread::id, std::thread> threads_;
  std::thread last_ended_;
  size_t idle_ = 0;    // those that are starting included
  size_t urgent_ = 0;  // of the jobs, at their front
  bool stopping_ = false;
};

}  // namespace nfsxdr::internal::serving

#endif  // NFSXDR_SERVER_NETWORK_INTERNAL_THREADS_H_
