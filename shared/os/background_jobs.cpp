#include "shared/os/background_jobs.hpp"

#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "shared/os/waker.hpp"

namespace flow {

struct BackgroundJobs::Mailbox {
  std::mutex mutex;
  std::vector<Sequel> sequels;
  Waker bell;

  void put(Sequel sequel) {
    if (!sequel) return;
    const std::scoped_lock lock(mutex);
    sequels.push_back(std::move(sequel));
    if (sequels.size() == 1) bell.wake();
  }

  std::vector<Sequel> take() {
    const std::scoped_lock lock(mutex);
    bell.clear();
    return std::exchange(sequels, {});
  }
};

BackgroundJobs::BackgroundJobs() : mailbox_(std::make_shared<Mailbox>()) {}

void BackgroundJobs::start(std::function<Sequel()> work) {
  const auto job = [mailbox = mailbox_, work = std::move(work)] { mailbox->put(work()); };
  try {
    std::thread(job).detach();
  } catch (const std::system_error&) {
    job();  // With no thread to be had, a delay is better than an event that never comes.
  }
}

void BackgroundJobs::post(Sequel sequel) { mailbox_->put(std::move(sequel)); }

int BackgroundJobs::fd() const { return mailbox_->bell.fd(); }

void BackgroundJobs::run_sequels() {
  for (const Sequel& sequel : mailbox_->take()) sequel();
}

}  // namespace flow
