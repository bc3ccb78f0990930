#pragma once

#include <exception>
#include <optional>

#include "daemon/engine/admission/admission.hpp"
#include "daemon/store/records.hpp"
#include "daemon/store/waiters.hpp"

// What becomes of a request between its arrival and its turn. `admit` decides, and these act.
namespace flow {

class Attendant;
class Transaction;

/// Gives a stored request the last place in the line that `reason` names.
void join_line(Transaction& tx, WaiterRecord waiter, const Refusal& reason);
/// Ends the requests and cancels the runs that must give way to `newcomer`.
void make_way(Transaction& tx, const Supersede& decision, const RunId& newcomer);

/// Asks admission again for the first in line, and starts its run if it fits.
void serve_first_in_line(Transaction& tx, const WaitingLine& line);
/// Where that threw, so that those behind are not held up.
void fail_first_in_line(Transaction& tx, const WaitingLine& line, const std::exception& cause);

/// A caller that does not wait has joined it, by its idempotency key.
void keep_without_caller(Transaction& tx, RunKey request);
void cancel_request(Transaction& tx, const RunRecord& request);
/// For a caller that waits with the request. Gives what holds it back, or nothing where it has left
/// the line already.
std::optional<Refusal> attend_request(Transaction& tx, Attendant& caller, const RunId& request);
/// For a caller that has stopped waiting. An attached request that has no other caller leaves no
/// trace. Gives what held it back, or nothing where it had left the line already.
std::optional<Refusal> leave_line(Transaction& tx, const RunId& request);

/// What the caller of a request that was superseded or refused is told.
Error error_of_request(const RunRecord& request);

}  // namespace flow
