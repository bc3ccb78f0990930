#include "shared/os/background_jobs.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "shared/os/processes.hpp"
#include "shared/os/waker.hpp"

namespace flow {
namespace {

constexpr Duration kThreadRetryDelay{100};
/// Making a thread costs more than most jobs do.
constexpr Duration kWaitForNextJob{100};

}  // namespace

class BackgroundJobs::Queues : public std::enable_shared_from_this<Queues> {
 public:
  explicit Queues(std::size_t most_threads) : most_threads_(most_threads) {}

  [[nodiscard]] int fd() const { return alarm_.fd(); }

  void add_job(std::function<Sequel()> work) {
    const std::scoped_lock lock(mutex_);
    jobs_.push_back(std::move(work));
    add_threads();
    job_added_.notify_one();
  }

  void add_sequel(Sequel sequel, Duration delay) {
    if (!sequel) return;
    const std::scoped_lock lock(mutex_);
    const SteadyTime due = steady_now() + delay;
    sequels_.emplace(due, std::move(sequel));
    wake_by(due);
  }

  std::vector<Sequel> take_due_sequels() {
    const std::scoped_lock lock(mutex_);
    std::vector<Sequel> due;
    for (const SteadyTime now = steady_now();
         !sequels_.empty() && sequels_.begin()->first <= now;) {
      due.push_back(std::move(sequels_.extract(sequels_.begin()).mapped()));
    }
    alarm_time_ = sequels_.empty() ? kNever : sequels_.begin()->first;
    alarm_.set(alarm_time_);
    add_threads();
    return due;
  }

 private:
  void wake_by(SteadyTime time) {
    if (time < alarm_time_) alarm_.set(alarm_time_ = time);
  }

  /// A thread that is at work may never come back, so it is not counted on for another job.
  void add_threads() {
    try {
      for (; threads_ < most_threads_ && threads_ - working_ < jobs_.size(); ++threads_) {
        std::thread(&Queues::do_jobs, shared_from_this()).detach();
      }
    } catch (const std::system_error&) {
      wake_by(steady_now() + kThreadRetryDelay);
    }
  }

  void do_jobs() {
    std::unique_lock lock(mutex_);
    while (job_added_.wait_for(lock, kWaitForNextJob, [this] { return !jobs_.empty(); })) {
      std::function<Sequel()> work = std::move(jobs_.front());
      jobs_.pop_front();
      ++working_;
      lock.unlock();
      Sequel sequel = work();
      work = nullptr;  // What it holds is let go before the sequel can run.
      add_sequel(std::move(sequel), {});
      lock.lock();
      --working_;
    }
    --threads_;
  }

  std::mutex mutex_;
  std::condition_variable job_added_;
  std::deque<std::function<Sequel()>> jobs_;
  std::size_t most_threads_;
  std::size_t threads_ = 0;
  std::size_t working_ = 0;
  std::multimap<SteadyTime, Sequel> sequels_;
  Alarm alarm_;
  SteadyTime alarm_time_ = kNever;
};

BackgroundJobs::BackgroundJobs(std::size_t most_threads)
    : queues_(std::make_shared<Queues>(most_threads)) {}

void BackgroundJobs::start(std::function<Sequel()> work) { queues_->add_job(std::move(work)); }

void BackgroundJobs::post(Sequel sequel, Duration delay) {
  queues_->add_sequel(std::move(sequel), delay);
}

int BackgroundJobs::fd() const { return queues_->fd(); }

void BackgroundJobs::run_sequels() {
  for (const Sequel& sequel : queues_->take_due_sequels()) sequel();
}

}  // namespace flow
