#include "daemon/exec/chores.hpp"

#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "daemon/base/waker.hpp"

namespace flow {

struct Chores::Mailbox {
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

Chores::Chores() : mailbox_(std::make_shared<Mailbox>()) {}

void Chores::start(std::function<Sequel()> work) {
  const auto chore = [mailbox = mailbox_, work = std::move(work)] { mailbox->put(work()); };
  try {
    std::thread(chore).detach();
  } catch (const std::system_error&) {
    chore();  // With no thread to be had, a delay is better than an event that never comes.
  }
}

void Chores::post(Sequel sequel) { mailbox_->put(std::move(sequel)); }

int Chores::fd() const { return mailbox_->bell.fd(); }

void Chores::run_sequels() {
  for (const Sequel& sequel : mailbox_->take()) sequel();
}

}  // namespace flow
