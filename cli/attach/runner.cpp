#include "cli/attach/runner.hpp"

#include <sys/utsname.h>

#include "cli/framework/arguments.hpp"
#include "cli/framework/context.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/exec_definition.hpp"

namespace flow {
namespace {

constexpr std::size_t kHolderLength = 32;

std::string own_host_name() {
  utsname names{};
  ::uname(&names);
  return names.nodename[0] != '\0' ? names.nodename : "unknown";
}

AttemptSpec leased_command(const Arguments& arguments, const std::string& name,
                           const Caller& caller) {
  AttemptSpec spec;
  spec.arguments = caller.command;
  spec.environment = {"FLOW_NAME=" + std::string(kExecPrefix) + name, "FLOW_STEP=command",
                      "FLOW_VISIT=1", "FLOW_CALLER_DIR=" + caller.directory};
  spec.directory = caller.directory;
  spec.umask = caller.umask;
  spec.open_files = caller.open_files;
  spec.timeout = arguments.duration("--timeout").value_or(Duration{});
  spec.max_log_bytes = kMaxLeasedLogBytes;
  spec.kill_grace = Flow().kill_grace;
  spec.keep_processes = true;
  spec.alone = true;
  return spec;
}

}  // namespace

LeasePlan plan_lease(Context& context, const Arguments& arguments, const Json& settings,
                     const Caller& caller, Json& body) {
  if (arguments.has("--detach")) {
    throw invalid(
        "with --server, flowctl must stay to renew the command's lease: leave out --detach, and "
        "put the call in the background");
  }
  const LeaseTerms terms{arguments.duration("--lease").value_or(LeaseTerms::kUsual)};
  LeasePlan plan{.server = context.client_options(),
                 .holder = random_id(kHolderLength),
                 .lease = SharedLease::share(terms),
                 .command = leased_command(arguments, settings.at("name"), caller)};
  body.update(settings);
  body.update({{"program", caller.command.front()},
               {"host", own_host_name()},
               {"holder", plan.holder},
               {"lease_seconds", format_duration(terms.length)}});
  // So that a key which is repeated with another command is a conflict, as it is locally.
  if (body.contains("idempotency_key"))
    body["arguments_digest"] = to_hex(digest(Caller{.command = caller.command}.encode()));
  return plan;
}

}  // namespace flow
