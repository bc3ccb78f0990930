#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cli/client/client.hpp"

namespace flow {

class Error;

using CallHeaders = std::vector<std::pair<std::string, std::string>>;

/// A request that has been sent.
class SentCall {
 public:
  virtual ~SentCall() = default;
  /// Where the reply comes, as HTTP/1.0: its body is never in chunks.
  [[nodiscard]] virtual int reply_fd() const = 0;
  /// Gives up a wait for a slot. False if no reply will tell whether that came in time.
  virtual bool withdraw() = 0;
};

/// A connection that ended before its reply did.
struct LostCall {
  int in_a_row = 0;       ///< Those that broke at once, this one too.
  bool answered = false;  ///< A daemon has begun to answer this call before.
  bool waiting = false;   ///< The call waits for a run, and its user still wants that.
  /// Waits for the descriptor (or -1) or the time (or -1), while the caller goes on with its other
  /// work. False where the user gave up waiting.
  std::function<bool(int fd, int timeout_ms)> wait;
};

/// One way of reaching a daemon. Every member throws Error.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual std::unique_ptr<SentCall> send(const Call& call, const CallHeaders& headers) = 0;
  /// Returns when it is worth sending again.
  virtual void recover(const LostCall& loss) = 0;
  /// Whether it has removed the cause of an error reply, so that the call can be sent again.
  virtual bool mend(const Error& /*error*/) { return false; }
};

std::unique_ptr<Transport> make_local_transport(const ClientOptions& options);

/// Set before main in flowctl-remote, the one program that has such a transport.
using TransportMaker = std::unique_ptr<Transport> (*)(const ClientOptions& options);
inline TransportMaker make_remote_transport = nullptr;

}  // namespace flow
