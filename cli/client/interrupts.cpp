#include "cli/client/interrupts.hpp"

#include <sys/eventfd.h>

#include <atomic>
#include <bit>
#include <cerrno>
#include <csignal>

#include "shared/base/error.hpp"

namespace flow {
namespace {

std::atomic<int> interrupt_count = 0;
std::atomic<int> interrupt_event = -1;
std::atomic<int> latest_interrupt = 0;
std::atomic<unsigned> untaken_signals = 0;  ///< A bit for each number.
std::atomic<bool> hung_up = false;

void note_interrupt(int signal) {
  // A closing terminal sends HUP twice, which must not count as an order to skip the clean-up.
  if (signal == SIGHUP && hung_up.exchange(true)) return;
  const int saved = errno;
  untaken_signals |= 1U << static_cast<unsigned>(signal);
  if (signal != SIGUSR1 && signal != SIGUSR2) {
    latest_interrupt = signal;
    ++interrupt_count;
  }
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

int Interrupts::latest() { return latest_interrupt; }

void Interrupts::stand_in_for_command(const SignalState& at_start) {
  for (const int signal : {SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2}) {
    struct sigaction action{};
    action.sa_handler = at_start.ignores(signal) ? SIG_IGN : note_interrupt;
    ::sigaction(signal, &action, nullptr);
  }
}

std::vector<int> Interrupts::take_signals() {
  std::vector<int> signals;
  for (unsigned bits = untaken_signals.exchange(0); bits != 0; bits &= bits - 1)
    signals.push_back(std::countr_zero(bits));
  return signals;
}

void Interrupts::acknowledge() const {
  eventfd_t ignored = 0;
  ::eventfd_read(wake_, &ignored);
}

}  // namespace flow
