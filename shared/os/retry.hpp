#pragma once

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <thread>

// Waiting out failures of the system, where neither guessing nor giving up would be right.
namespace flow {

/// Whether the system lacked descriptors, processes or memory, which others will give back.
inline bool is_shortage(std::error_code error) {
  const int code = error.value();
  return code == EMFILE || code == ENFILE || code == EAGAIN || code == ENOMEM || code == ENOBUFS ||
         code == ETOOMANYREFS;
}

/// Calls `work` again, after ever longer sleeps, while it throws a std::system_error that `passes`.
template <typename Work>
auto retry_while(bool (*passes)(std::error_code), const Work& work) {
  constexpr std::chrono::milliseconds kLongestPause{1000};
  for (std::chrono::milliseconds pause{10};; pause = std::min(pause * 2, kLongestPause)) {
    try {
      return work();
    } catch (const std::system_error& error) {
      if (!passes(error.code())) throw;
    }
    std::this_thread::sleep_for(pause);
  }
}

/// For a question to which an error means "unknown".
template <typename Work>
auto retry_until_known(const Work& work) {
  return retry_while([](std::error_code) { return true; }, work);
}

}  // namespace flow
