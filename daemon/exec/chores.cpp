#include "daemon/exec/chores.hpp"

#include <sys/eventfd.h>

#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "shared/error.hpp"
#include "shared/file.hpp"

namespace flow {

struct Chores::Mailbox {
  std::mutex mutex;
  std::vector<Sequel> sequels;
  Fd bell{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};

  void put(Sequel sequel) {
    if (!sequel) return;
    const std::scoped_lock lock(mutex);
    sequels.push_back(std::move(sequel));
    if (sequels.size() == 1) ::eventfd_write(bell.get(), 1);
  }

  std::vector<Sequel> take() {
    const std::scoped_lock lock(mutex);
    eventfd_t rings = 0;
    ::eventfd_read(bell.get(), &rings);
    return std::exchange(sequels, {});
  }
};

Chores::Chores() : mailbox_(std::make_shared<Mailbox>()) {
  if (!mailbox_->bell) throw_errno("eventfd");
}

void Chores::start(std::function<Sequel()> work) {
  const auto chore = [mailbox = mailbox_, work = std::move(work)] { mailbox->put(work()); };
  try {
    std::thread(chore).detach();
  } catch (const std::system_error&) {
    chore();  // With no thread to be had, a delay is better than an event that never comes.
  }
}

void Chores::post(Sequel sequel) { mailbox_->put(std::move(sequel)); }

int Chores::fd() const { return mailbox_->bell.get(); }

void Chores::run_sequels() {
  for (const Sequel& sequel : mailbox_->take()) sequel();
}

}  // namespace flow
