#pragma once

#include <cstdint>
#include <optional>

#include "daemon/api/services.hpp"
#include "daemon/http/message.hpp"
#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"
#include "shared/protocol/run.hpp"

// How a request's thread waits for the engine.
namespace flow {

class Vault;

enum class Awaited : std::uint8_t { kReady, kTimedOut, kCallerLeft };

bool has_run_ended(Services& services, RunKey run);

/// On the socket, a caller that has only half-closed still reads, so that does not count as leaving
/// unless `half_close_leaves`.
Awaited await_readable(const Request& request, int fd, std::optional<Duration> limit = std::nullopt,
                       bool half_close_leaves = false);

/// Where the caller is a step, takes its worker: it is about to wait.
void free_callers_worker(Services& services, const Request& request);

/// The run; with ?wait=true once it has ended, or the caller has left. See `whole_run`.
RunView read_run(Services& services, const Request& request, RunKey run);
/// The same for what may still be a request, whose key changes when it becomes a run.
RunView read_run(Services& services, const Request& request, const RunId& run);
/// A large run is streamed.
Response run_reply(RunView run, int status = 200);

/// Only the owner, on the socket, sees the arguments of an `exec`. Null for anyone else.
const Vault* vault_for(Services& services, const Request& request);

}  // namespace flow
