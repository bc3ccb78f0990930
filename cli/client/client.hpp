#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "shared/base/bytes.hpp"
#include "shared/base/time.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/events.hpp"

namespace flow {

struct ClientOptions {
  std::string org;     ///< Empty means `default`, or the token's own.
  std::string server;  ///< Empty means the local daemon.
  std::string token;
  bool start_daemon = true;
};

/// Names and values, as they are: the client escapes them.
using Query = std::vector<std::pair<std::string, std::string>>;

struct Call {
  std::string method;
  /// The path, its parts escaped with `url_escape`. It has a query of its own only where neither of
  /// `query` and `waits_for_end` is set.
  std::string target;
  std::string body;
  Query query;
  bool waits_for_end = false;  ///< The reply comes when the run has ended.
  /// The longest wait for a run to be admitted. The daemon keeps to it too, and says why it
  /// refuses; where it does not answer, the call ends soon after with an Error (code "time_limit").
  std::optional<Duration> time_limit;
  /// In place of the transport's own patience, and binding from the start.
  std::optional<Duration> answer_within;
  /// After a lost connection it is sent again with `run` in its query, and not replaced by a
  /// request for the run's stream, which needs the scope `read`.
  bool resumes_itself = false;

  [[nodiscard]] std::string path_and_query() const;
};

/// Receives a streamed reply, in the form that docs/api.md describes.
class StreamListener {
 public:
  virtual ~StreamListener() = default;

  /// After a lost connection the stream starts over, so any event may come again.
  virtual void on_event(const ProgressEvent& event) = 0;
  /// When the output that follows was printed, where the call asks for times and the log has them.
  virtual void on_output_time(std::optional<WallTime> /*time*/) {}

  /// Each byte comes once, across reconnections too.
  virtual void on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) = 0;

  /// A descriptor for the local daemon, asked for at each sending once that listens.
  virtual Fd enclosure() { return {}; }
  virtual void on_sent() {}

  /// While this holds, a server that does not answer is never given up.
  [[nodiscard]] virtual bool has_work_under_way() const { return false; }

  /// Descriptors to watch while waiting (poll(2) events), and the longest wait, or -1.
  struct Interest {
    struct Watch {
      int fd;
      short events;
    };
    std::vector<Watch> watches;
    int timeout_ms = -1;
  };
  virtual Interest interest() { return {}; }

  enum class Next : std::uint8_t {
    kContinue,
    /// Gives up a wait for a slot. The stream then ends with an Error (code "withdrawn"), unless
    /// the run was admitted first.
    kWithdraw,
  };
  /// After a watched descriptor became ready or the wait ran out. It may call the Client.
  virtual Next on_wake() { return Next::kContinue; }
};

/// flowctl's one way to a daemon. It starts the local one where needed, and gives each request an
/// id, so that it can send it again after a crash. A reply with an error is thrown as Error.
/// After one of `Interrupts`, a call that gets no prompt answer ends with the code "withdrawn".
class Client {
 public:
  virtual ~Client() = default;

  virtual RawJson call(const Call& call) = 0;
  /// Gives the run of the `end` event.
  virtual RawJson stream(const Call& call, StreamListener& listener) = 0;
  [[nodiscard]] virtual bool is_remote() const = 0;
};

std::unique_ptr<Client> connect_client(const ClientOptions& options);

/// Where `options` name a server, this process becomes flowctl-remote, with the same arguments.
/// Only that program loads the TLS libraries, which would slow every local call.
void become_remote_if_needed(const ClientOptions& options);

}  // namespace flow
