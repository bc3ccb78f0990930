#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "cli/attach/command_stdio.hpp"
#include "shared/os/waker.hpp"
#include "shared/protocol/ids.hpp"
#include "shared/supervisor/hosting.hpp"

namespace flow {

/// Forks the supervisors of this process's run, as the daemon asks for them: see
/// shared/protocol/host_link.hpp. Most runs need only the first. For any more it has a thread of
/// its own, so that the run goes on while flowctl's output is not read. Make it before anything
/// that handles a signal.
class Host {
 public:
  /// `stdio` is for a transparent one, and must outlive this. Throws std::system_error.
  explicit Host(Hosting hosting, CommandStdio* stdio = nullptr);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() { close(); }

  [[nodiscard]] HostId id() const { return id_; }
  [[nodiscard]] const Hosting& hosting() const { return hosting_; }

  /// The daemon's end of a link, which replaces the last. Throws std::system_error.
  Fd new_link();
  /// Once the request is on its way, so that the first fork takes place while the daemon commits.
  void begin();
  /// Call `serve_in_background` when one of these is readable, and before anything that may block.
  [[nodiscard]] std::array<int, 2> awaited() const;
  /// Does nothing before `begin`, or a second time. Throws Error.
  void serve_in_background();
  /// In place of those two, where no daemon takes part: forks a supervisor, and gives its channel.
  Fd supervisor_for_own_use();

  /// Passes a signal that this process has received on to the supervisors.
  void relay(int signal);
  /// Whether a supervisor still lives, to whom an interrupt can be left.
  [[nodiscard]] bool is_supervising();

  /// Returns once the supervisors have gone, but for those that stay with leftover processes.
  void close();

 private:
  void serve();
  void answer_daemon();
  void start_supervisor(const Fd& channel);
  void suspend();
  void reap();
  void await_supervisors();

  Hosting hosting_;
  CommandStdio* stdio_;
  HostId id_;
  bool has_linked_ = false;
  bool has_begun_ = false;
  Fd lock_;
  Fd presence_;
  Fd supervisors_presence_;
  Fd first_channel_;  ///< The far end of the first offer, until `begin`.
  Fd stop_requests_;  ///< Readable at Ctrl-Z.
  Waker waker_;
  std::atomic<bool> closing_ = false;
  std::thread thread_;

  std::mutex mutex_;  ///< For the rest.
  Fd link_;
  std::set<pid_t> supervisors_;
};

}  // namespace flow
