// What ties a run to the attached flowctl that hosts it.
#pragma once

#include "daemon/engine/steps/step.hpp"

namespace flow {

/// Who supplies the supervisor of the step's next command, if a caller does.
/// Throws Error for a command that only its caller could run, once that has gone.
HostId host_of(Transaction& tx, const ActiveStep& step);

/// The run is cancelled, and the daemon runs its `finally` steps. The command of an `exec` goes on,
/// as under flock, but is its last attempt. After a reboot a run goes on without its caller.
void host_left(Transaction& tx, const RunId& id);

/// The step's supervisor saw its host told to end.
void host_interrupted(Transaction& tx, const ActiveStep& step);

}  // namespace flow
