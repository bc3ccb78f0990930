#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "daemon/executors/local/launcher.hpp"
#include "shared/os/poller.hpp"

namespace flow {

/// Hands out channels to supervisors. Each stays in the poller until it is dropped here, and its
/// supervisor ends when it has neither a channel nor an attempt.
class SupervisorPool {
 public:
  SupervisorPool(Launcher launcher, Poller& poller)
      : launcher_(std::move(launcher)), poller_(poller) {}

  /// There must be one.
  Fd take_idle();

  /// Its supervisor is forked in the background; if that fails, the channel closes.
  /// Throws std::system_error.
  Fd take_fresh();

  [[nodiscard]] bool has_idle() const { return !idle_.empty(); }
  void put_back(Fd channel) { idle_.push_back(std::move(channel)); }
  void drop(Fd channel) { poller_.remove(channel.get()); }
  void resume_launcher() const { launcher_.resume(); }
  void trim(std::size_t most_idle);

  /// For a ready descriptor that is no running attempt's.
  void attend(int fd);

 private:
  void send_requests();

  Launcher launcher_;
  Poller& poller_;
  std::vector<Fd> idle_;
  std::deque<Fd> requests_;  ///< The far ends of channels, which the launcher had no room for.
  bool awaits_room_ = false;
};

}  // namespace flow
