#pragma once

#include <functional>
#include <optional>

#include "daemon/api/services.hpp"
#include "daemon/engine/admission/attendance.hpp"
#include "daemon/http/message.hpp"
#include "shared/base/error.hpp"
#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

// How a request's thread waits for a request's turn.
namespace flow {

class Transaction;

/// For a caller that only looks on: returns once the id is no longer that of a waiting request, or
/// the caller has left. Gives the key that it has then.
RunKey await_admission(Services& services, const Request& request, const RunId& id);

/// Called at intervals while a caller waits, so that a proxy sees its connection in use.
struct Heartbeat {
  Duration interval{};
  std::function<void()> send;
};

/// The caller of an attached request, which leaves the line when this is destroyed.
class WaitingCaller {
 public:
  WaitingCaller(Services& services, const Request& request);
  WaitingCaller(const WaitingCaller&) = delete;
  WaitingCaller& operator=(const WaitingCaller&) = delete;
  ~WaitingCaller();

  /// In the transaction that made the request, or found it again. It need not be waiting still.
  void attend(Transaction& tx, const RunId& id);
  /// Why it waits, if it did then.
  [[nodiscard]] const std::optional<Error>& reason() const { return reason_; }

  /// Gives its run, or what is left of it after a cancel. Throws Error where it was superseded,
  /// the caller has left, or `limit` has passed since the caller first asked.
  RunKey await_turn(std::optional<Duration> limit, const Heartbeat& heartbeat);

 private:
  void give_up(bool timed_out);

  Services& services_;
  const Request& request_;
  Attendant attendant_;
  RunId id_;
  std::optional<Error> reason_;
  bool in_line_ = false;
};

}  // namespace flow
