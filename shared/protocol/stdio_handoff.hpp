#pragma once

#include <optional>
#include <string>
#include <utility>

#include "shared/os/file.hpp"

// How the command of `flowctl exec` gets its caller's own stdin and stdout. flowctl listens on an
// abstract Unix socket with a random name, and each attempt's supervisor connects just before it
// starts the command. Both ends check the other's user. Nothing passes through the daemon.
namespace flow {

/// One attempt, waiting to start. Dropping it unanswered makes that attempt unrunnable.
class StdioRequest {
 public:
  explicit StdioRequest(Fd connection) : connection_(std::move(connection)) {}

  /// Without `output`, the command's stdout goes to its log as usual. The caller keeps its own
  /// descriptors. Gives false where the attempt has already gone.
  bool give(int input, std::optional<int> output);

 private:
  Fd connection_;
};

/// flowctl's end.
class StdioListener {
 public:
  /// Throws std::system_error.
  StdioListener();

  /// For Caller::stdio_socket.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Readable when an attempt asks.
  [[nodiscard]] int fd() const { return socket_.get(); }

  /// Never waits. Nothing where nobody asks, or another user does.
  std::optional<StdioRequest> accept();

 private:
  std::string name_;
  Fd socket_;
};

// The supervisor's end.

struct HandedStdio {
  Fd input;
  Fd output;  ///< Unset where stdout is to be captured.
};

/// A connection that turns readable with the answer. Unset where flowctl has gone.
Fd ask_for_stdio(const std::string& name);

/// Once the connection is readable. Nothing where flowctl has gone.
std::optional<HandedStdio> receive_stdio(const Fd& connection);

}  // namespace flow
