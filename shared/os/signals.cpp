#include "shared/os/signals.hpp"

#include <pthread.h>

#include <tuple>

namespace flow {

SignalState SignalState::current() {
  SignalState state;
  ::pthread_sigmask(SIG_SETMASK, nullptr, &state.blocked);
  for (const int signal : kRedirectedSignals) {
    struct sigaction action{};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) ::sigaddset(&state.ignored, signal);
  }
  return state;
}

void SignalState::restore_actions() const {
  for (const int signal : kRedirectedSignals) {
    std::ignore = std::signal(signal, ignores(signal) ? SIG_IGN : SIG_DFL);
  }
}

AllSignalsBlocked::AllSignalsBlocked() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before_);
}

AllSignalsBlocked::~AllSignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void succumb_to(int signal) {
  sigset_t only;
  sigset_t before;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  if (std::signal(signal, SIG_DFL) == SIG_IGN) {
    std::ignore = std::signal(signal, SIG_IGN);
    return;
  }
  std::ignore = std::raise(signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, &before);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace flow
