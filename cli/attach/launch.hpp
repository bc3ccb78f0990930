#pragma once

#include <string>
#include <vector>

#include "cli/framework/context.hpp"
#include "shared/protocol/caller.hpp"

// What `run`, `retry` and `exec` share.
namespace flow {

/// `own`, then --detach, --wait-for-slot and --idempotency-key.
std::vector<Option> with_admission_options(std::vector<Option> own);
/// Those, and --no-retry, --executor, --interactive, --quiet and --junit.
std::vector<Option> with_run_options(std::vector<Option> own);

/// The body of a new run, as far as those options give it. A remote daemon is not sent `caller`.
Json new_run_body(Context& context, const Arguments& arguments, const Caller& caller);

/// Posts `body` to `route`, and prints the run's id once it is admitted.
int launch_detached(Context& context, const std::string& route, const Json& body);

/// Posts `body` to `route` and does what the options of `with_run_options` ask. Gives the exit
/// code.
int launch_run(Context& context, const Arguments& arguments, const std::string& route,
               const Json& body);

}  // namespace flow
