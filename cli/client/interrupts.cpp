#include "cli/client/interrupts.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "shared/base/error.hpp"

namespace flow {
namespace {

std::atomic<int> interrupt_count = 0;
std::atomic<int> interrupt_event = -1;
std::atomic<bool> hung_up = false;

void note_interrupt(int signal) {
  // A closing terminal sends HUP twice, which must not count as an order to skip the clean-up.
  if (signal == SIGHUP && hung_up.exchange(true)) return;
  const int saved = errno;
  ++interrupt_count;
  ::eventfd_write(interrupt_event, 1);
  errno = saved;
}

}  // namespace

Interrupts::Interrupts() : wake_(interrupt_event) {
  if (wake_ >= 0) return;
  interrupt_event = wake_ = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake_ < 0) throw_errno("eventfd");
  struct sigaction action{};
  action.sa_handler = note_interrupt;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  struct sigaction inherited{};
  ::sigaction(SIGHUP, nullptr, &inherited);
  const bool under_nohup = inherited.sa_handler == SIG_IGN;
  if (!under_nohup) ::sigaction(SIGHUP, &action, nullptr);
}

int interrupt_fd() { return interrupt_event; }

int Interrupts::count() { return interrupt_count; }

void Interrupts::acknowledge() const {
  eventfd_t ignored = 0;
  ::eventfd_read(wake_, &ignored);
}

}  // namespace flow
