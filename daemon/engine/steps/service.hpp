#pragma once

#include "daemon/engine/steps/step.hpp"
#include "shared/supervisor/attempt.hpp"

// A `service` is two commands. The step's own waits until `ready` succeeds. The server has a row
// below the step's, which is no member of anything: it takes no worker, nothing waits for it, and
// it ends with the sandbox.
namespace flow {

/// Null unless the step is a service.
const std::string* ready_test_of(const Step& spec);

/// Throws Error.
void begin_service(Transaction& tx, const ActiveStep& step);

/// Turns the spec of the service's own command into the wait for `ready`.
void describe_wait_until_ready(const std::string& ready, AttemptSpec& spec);

void server_ended(Transaction& tx, const ActiveStep& server, AttemptRecord& attempt,
                  const AttemptResult& result);

}  // namespace flow
