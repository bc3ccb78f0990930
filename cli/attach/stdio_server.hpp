#pragma once

#include <sys/types.h>

#include <exception>
#include <optional>
#include <string>
#include <thread>

#include "cli/attach/input_replay.hpp"
#include "shared/protocol/stdio_handoff.hpp"

namespace flow {

/// Hands each attempt of `flowctl exec` its stdin and stdout. It has its own thread, so that input
/// keeps flowing while the daemon is away or stderr is blocked.
class StdioServer {
 public:
  struct Plan {
    bool replay_input = false;
    std::optional<int> output;  ///< Unset where stdout goes to the log.
    bool hold_output = false;   ///< Each attempt writes to a spool in place of `output`.
  };

  explicit StdioServer(const Plan& plan);
  ~StdioServer();
  StdioServer(const StdioServer&) = delete;
  StdioServer& operator=(const StdioServer&) = delete;

  [[nodiscard]] const std::string& socket_name() const { return listener_.name(); }

  /// Gives the last attempt's spool, if there is one. Where serving failed, which also interrupts
  /// the run, it throws that failure.
  Fd finish();

 private:
  void serve();
  void serve_attempt(StdioRequest request);
  void stop();

  Plan plan_;
  StdioListener listener_;
  std::optional<InputReplay> replay_;
  std::optional<off_t> input_start_;  ///< Where stdin is a file.
  Fd held_;
  Fd stop_;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace flow
