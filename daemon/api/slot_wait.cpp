#include "daemon/api/slot_wait.hpp"

#include <poll.h>

#include "daemon/api/await.hpp"
#include "daemon/engine/admission/waiting_line.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

/// flowctl's ids say when it first asked, so a daemon's restart resets nobody's patience. A remote
/// clock is not believed.
Duration time_waited_before(const Request& request) {
  if (!request.on_socket) return {};
  const WallTime now = wall_now();
  return now - std::min(now, time_of_request_id(request.request_id).value_or(now));
}

bool is_connected(const Request& request) {
  pollfd hangup{request.connection, POLLRDHUP};
  return ::poll(&hangup, 1, 0) <= 0;
}

/// Gives what the request still waited for, if it did.
struct LeaveLine {
  RunId id;

  std::optional<Error> operator()(Transaction& tx) const {
    return leave_line(tx, id).transform(
        [&](const Refusal& refusal) { return refusal_error(refusal, tx.now); });
  }
};

Error withdrawn_error() {
  return {ErrorKind::kConflict, "withdrawn", "Gave up waiting for a slot"};
}

std::optional<RunRecord> read_request(Services& services, const RunId& id) {
  return services.readers.read([&](Database& db) { return store::find_run(db, id); });
}

Awaited await_leaving_line(Services& services, const Request& request, const RunId& id,
                           std::optional<Duration> limit, bool half_close_leaves,
                           const Heartbeat& heartbeat = {}) {
  const auto waits = [](const std::optional<RunRecord>& row) {
    return row && row->status == RunStatus::kQueued;
  };
  const auto row = read_request(services, id);
  if (!waits(row)) return Awaited::kReady;
  const Watch watch(services.engine.changes(), row->key, Watch::Detail::kEndOnly);
  if (!waits(read_request(services, id))) return Awaited::kReady;
  request.will_wait();
  free_callers_worker(services, request);
  while (heartbeat.send && (!limit || *limit > heartbeat.interval)) {
    const Awaited awaited =
        await_readable(request, watch.fd(), heartbeat.interval, half_close_leaves);
    if (awaited != Awaited::kTimedOut) return awaited;
    if (limit) *limit -= heartbeat.interval;
    heartbeat.send();
  }
  return await_readable(request, watch.fd(), limit, half_close_leaves);
}

}  // namespace

RunKey await_admission(Services& services, const Request& request, const RunId& id) {
  await_leaving_line(services, request, id, std::nullopt, false);
  return services.readers.read([&](Database& db) { return store::get_run(db, id).key; });
}

WaitingCaller::WaitingCaller(Services& services, const Request& request)
    : services_(services),
      request_(request),
      attendant_(services.engine.attendance(), [&request] { return is_connected(request); }) {}

WaitingCaller::~WaitingCaller() {
  attendant_.leave();
  if (in_line_) services_.engine.post({LeaveLine{id_}});
}

void WaitingCaller::attend(Transaction& tx, const RunId& id) {
  id_ = id;
  reason_ = attend_request(tx, attendant_, id).transform([&](const Refusal& reason) {
    return refusal_error(reason, tx.now);
  });
  in_line_ = reason_.has_value();
}

RunKey WaitingCaller::await_turn(std::optional<Duration> limit, const Heartbeat& heartbeat) {
  if (limit) *limit -= time_waited_before(request_);
  const Awaited awaited = await_leaving_line(services_, request_, id_, limit, true, heartbeat);
  if (awaited != Awaited::kReady) give_up(awaited == Awaited::kTimedOut);
  in_line_ = false;
  const auto row = read_request(services_, id_);
  if (!row) throw withdrawn_error();
  if (was_turned_away(row->status)) throw error_of_request(*row);
  return row->key;
}

/// Returns only where its turn came first.
void WaitingCaller::give_up(bool timed_out) {
  attendant_.leave();
  const std::optional<Error> reason = services_.engine.submit(LeaveLine{id_});
  in_line_ = false;
  // With no row left, the engine saw first that it had gone.
  if (!reason && read_request(services_, id_)) return;
  throw timed_out ? reason.value_or(reason_.value_or(withdrawn_error())) : withdrawn_error();
}

}  // namespace flow
