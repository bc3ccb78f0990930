#pragma once

#include <poll.h>

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/client/client.hpp"
#include "cli/client/reply.hpp"

namespace flow {

class CallWaiter;
class Error;

using CallHeaders = std::vector<std::pair<std::string, std::string>>;

/// One sending of a call, on a connection of its own. No member waits for the daemon.
class CallConnection {
 public:
  virtual ~CallConnection() = default;

  /// The socket from which the reply is read, and what to wait for on it.
  [[nodiscard]] virtual pollfd awaited() const = 0;
  /// Before `send_more`. Only a Unix socket can carry it.
  virtual void enclose(Fd /*descriptor*/) {}
  virtual void send_more() {}
  /// Where the socket has only the reply's body, its head is here before that.
  [[nodiscard]] virtual std::optional<ReplyHead> head() const { return std::nullopt; }

  /// Gives up a wait for a slot. False if no reply will tell whether that came in time.
  virtual bool withdraw() { return false; }
  /// False only where the daemon cannot have read the whole request.
  [[nodiscard]] virtual bool may_have_arrived() const = 0;
  /// From here on, the daemon drops a request that has not arrived.
  virtual void hang_up() = 0;
};

/// A connection that ended before its reply did.
struct LostCall {
  int in_a_row = 0;       ///< Those that broke at once, this one too.
  bool answered = false;  ///< A daemon has begun to answer this call before.
  bool waiting = false;   ///< The call waits for a run, and its user still wants that.
};

/// One way of reaching a daemon. Its members throw Error, and wait only by way of the CallWaiter.
class Transport {
 public:
  virtual ~Transport() = default;

  /// How long a daemon that works may take to answer this way.
  [[nodiscard]] virtual Duration patience() const = 0;
  /// `call` must outlive the connection.
  virtual std::unique_ptr<CallConnection> open(const Call& call, const CallHeaders& headers,
                                               CallWaiter& waiter) = 0;
  /// Returns when it is worth sending again.
  virtual void recover(const LostCall& loss, CallWaiter& waiter) = 0;
  /// Whether it has removed the cause of an error reply, so that the call can be sent again.
  virtual bool mend(const Error& /*error*/, CallWaiter& /*waiter*/) { return false; }
};

/// Takes a call from its first sending to its result, through lost connections and refusals that
/// pass. An Error from here says so where the call may have been carried out all the same.
RawJson complete_call(Transport& transport, const Call& call, CallHeaders headers,
                      StreamListener* listener);

std::unique_ptr<Transport> make_local_transport(const ClientOptions& options);

/// Set before main in flowctl-remote, the one program that has such a transport.
using TransportMaker = std::unique_ptr<Transport> (*)(const ClientOptions& options);
inline TransportMaker make_remote_transport = nullptr;

}  // namespace flow
