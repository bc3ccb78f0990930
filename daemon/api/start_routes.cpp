#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>

#include "daemon/api/caller.hpp"
#include "daemon/api/flow_body.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_lookup.hpp"
#include "daemon/api/services.hpp"
#include "daemon/api/start_plan.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/runs/value_cache.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/http/access.hpp"
#include "daemon/http/message.hpp"
#include "daemon/http/router.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/records.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/loader.hpp"
#include "shared/flow/read/fields.hpp"
#include "shared/protocol/error_view.hpp"
#include "shared/protocol/events.hpp"
#include "shared/protocol/ids.hpp"
#include "shared/protocol/place.hpp"

// The routes that make a run: a new one, and a retry.
namespace flow {
namespace {

std::vector<std::string> read_texts(const Json& body, const char* key) {
  const Json& list = member(body, key);
  if (list.is_null()) return {};
  const auto fits = [](const Json& text) {
    return text.is_string() && !text.get_ref<const std::string&>().contains('\0');
  };
  if (!list.is_array() || !std::ranges::all_of(list, fits)) {
    throw invalid(fmt::format("'{}' must be a list of strings, with no NUL", key));
  }
  return list;
}

RunOptions read_run_options(const Request& request, const Json& body) {
  constexpr std::size_t kMaxOptionBytes = std::size_t{1} << 20;
  RunOptions options{read_texts(body, "arguments"), read_texts(body, "only"),
                     optional_string(body, "from"), optional_flag(body, "force")};
  if (options.encode().size() > kMaxOptionBytes)
    throw too_large("The arguments pass the limit of 1 MiB: list them in a file");
  // A flow checks its inputs, but neither what a command makes of "$@" nor that its tests ran.
  if (!request.admin && (!options.arguments.empty() || !options.only.empty() || options.from)) {
    throw forbidden(
        "A token with the scope `run` cannot pass arguments or choose steps: use the flow's "
        "inputs");
  }
  return options;
}

/// With both a name and files, the files are what the caller's own project has under that name.
struct AimAtFlow {
  FlowName name;
  std::optional<std::int64_t> version;

  void operator()(Transaction& tx, const StartPlan& plan, RunRequest& run) const {
    std::optional<Target> stored;
    if (plan.files.empty()) {
      stored = find_target_to_run(tx.db, name, version);
    } else if (!name.name.empty()) {
      stored = find_applied_instead_of(tx.db, name, plan.files.front());
    }
    if (stored && !plan.files.empty() &&
        store::get_version(tx.db, stored->flow.stated_version).digest !=
            plan.files.front().digest) {
      run.notices.push_back(
          fmt::format("This runs '{0}' as it was applied, and its file has changed since. To run "
                      "the changed file, name it as {1}",
                      name.name, plan.files.front().address));
    }
    run.from_file = !stored;
    run.follows_current = stored && !version;
    run.target = stored ? std::move(*stored) : store_files(tx, run.org, plan.files, run.caller);
  }
};

Response start_new_run(Services& services, const Request& request) {
  Json body = read_flow_body(request);
  require_known_keys(
      body, {"flow", "project", "version", "applied_only", "dry_run", "files", "exec_limits",
             "input", "input_text", "arguments", "only", "from", "force", "idempotency_key",
             "wait_for_slot", "no_retry", "executor", "caller"});
  StartPlan plan = read_start_plan(services, request, body);
  plan.run.options = read_run_options(request, body);
  plan.run.trigger = plan.run.caller ? "cli" : "api";
  if (const Data input = take_object(body, "input")) plan.run.input = *input;
  plan.run.input_digest = ValueCache::digest_of(plan.run.input);
  plan.run.input_text = take_object(body, "input_text");
  const bool dry_run = optional_flag(body, "dry_run");

  if (plan.run.caller && !plan.run.caller->command.empty() && plan.files.size() == 1) {
    if (dry_run) throw invalid("An `exec` has no dry run");
    aim_at_exec(plan, std::move(body));
    return start_and_reply(services, request, std::move(plan));
  }
  // A place that no file is in stands for a caller whose folder is on another machine.
  FlowName name{request.org,
                plan.files.empty() ? required_string(body, "flow") : member_text(body, "flow"),
                optional_string(body, "project"),
                optional_flag(body, "applied_only") ? Place{} : plan.caller_place};
  if (plan.run.caller && body.contains("version")) {
    name.own_file = own_flow_file(plan.run.caller->directory, name.name);
  }
  plan.aim = AimAtFlow{name, optional_integer(body, "version")};
  if (dry_run) return reply_with_plan(services, request, std::move(plan));
  return start_and_reply(services, request, std::move(plan));
}

/// Its commands had a shell's variables, which are gone, and would run with others.
void require_same_kind_of_caller(const RunRecord& earlier, const RunRequest& request) {
  const bool from_shell = earlier.started_in
                              ? !earlier.started_in->empty()
                              : earlier.trigger == "cli" || earlier.trigger == "retry";
  if (request.caller || !from_shell) return;
  const std::string command = "flowctl retry " + earlier.id.text +
                              (earlier.org == "default" ? "" : " --org " + earlier.org);
  throw Error(
      ErrorKind::kConflict, "retry_needs_shell",
      fmt::format(
          "Run {} had the variables of the shell that started it, which a retry from here would "
          "lack. Retry it in such a shell, on the daemon's machine: {}",
          earlier.id.text, command),
      {{"command", command}});
}

/// Whether the files on the disk hold something else than any of `versions`, with its children.
bool file_has_changed(Database& db, const Source& source, const std::string& name,
                      const std::set<VersionKey>& versions) {
  if (std::error_code absent; !std::filesystem::is_regular_file(source.path, absent)) return false;
  try {
    const std::vector<FlowFile> files = load_flow_files(source.path);
    const std::vector<ReachedFlow> flows = reach_flows(files, name);
    return std::ranges::any_of(flows, [&](const ReachedFlow& reached) {
      const auto holds = [&](VersionKey version) {
        return store::get_version(db, version).digest.bytes == digest(reached.flow->canonical);
      };
      if (&reached == &flows.front()) return std::ranges::none_of(versions, holds);
      const auto child = source.children.find(reached.address.text());
      return child == source.children.end() || !holds(child->second);
    });
  } catch (const Error&) {
    return true;
  }
}

/// A retry repeats the stored definition, which may no longer be what its user is looking at.
std::vector<std::string> notices_of_newer_code(Database& db, const RunRecord& run) {
  const Source source = Source::decode(store::get_run_data(db, run.key).source);
  std::vector<std::string> notices;
  const FlowRecord flow = store::get_flow(db, run.flow);
  if (is_exec_flow(flow.name)) return notices;
  if (flow.applied && flow.current_version != run.version && flow.stated_version != run.version) {
    notices.push_back(fmt::format(
        "The current version has changed since: this retries {}@{}, not {}@{}", run.flow_name,
        run.version_number, run.flow_name, store::get_version(db, flow.current_version).number));
  }
  if (file_has_changed(
          db, source, flow.name,
          {run.version, run.version == flow.current_version ? flow.stated_version : run.version})) {
    notices.push_back(
        fmt::format("The file has changed since that run, and this retry uses the old version. To "
                    "use the new one, add --file {}",
                    source.path));
  }
  return notices;
}

void require_retryable(const Predecessor& earlier) {
  const RunRecord& run = earlier.run;
  require_run(run);
  if (run.runner) {
    throw conflict(
        fmt::format("Run {} ran on the runner {}, and only that machine has its command: repeat "
                    "the `flowctl exec` there",
                    run.id.text, run.runner.host));
  }
  if (!has_ended(run.status)) {
    throw conflict(fmt::format("Run {} is still {}: wait for it, or cancel it first", run.id.text,
                               name_of(run.status)));
  }
  if (run.status == RunStatus::kSucceeded && !earlier.from) {
    throw conflict(
        fmt::format("Run {} succeeded: name the step to run again, with --from STEP", run.id.text));
  }
}

/// The earlier run's input, less the nulls that stood for values left out.
JsonText input_to_repeat(Transaction& tx, const RunRecord& run, const RunData& data) {
  JsonText::Members input = reveal_text(tx.vault, data.input).members();
  if (const auto& declared = tx.definition(run.version).inputs) {
    std::erase_if(input, [&](const auto& given) {
      return given.second.is_null() && declared->contains(given.first);
    });
  }
  return JsonText::object(input);
}

struct AimAtRetry {
  RunId earlier_id;
  std::optional<std::string> from;
  bool own_executor;

  void operator()(Transaction& tx, const StartPlan& plan, RunRequest& run) const {
    const Predecessor earlier{find_run_named(tx.db, run.org, earlier_id.text), from};
    require_retryable(earlier);
    require_same_kind_of_caller(earlier.run, run);
    const RunData data = store::get_run_data(tx.db, earlier.run.key);
    const FlowRecord flow = store::get_flow(tx.db, earlier.run.flow);
    run.target = plan.files.empty()
                     ? Target{flow, store::get_version(tx.db, earlier.run.version), data.source}
                     : store_mended_files(tx, flow, plan.files, run.caller);
    run.input = input_to_repeat(tx, earlier.run, data);
    if (!own_executor && earlier.run.executor != ExecutorKind::kCaller)
      run.executor = earlier.run.executor;
    run.options = open_options(tx.vault, data);
    run.options.force = false;
    run.predecessor = earlier;
  }
};

Response start_retry(Services& services, const Request& request) {
  const Json body = read_flow_body(request);
  require_known_keys(body, {"from", "files", "idempotency_key", "wait_for_slot", "no_retry",
                            "executor", "caller"});
  std::vector<std::string> notices;
  const RunRecord first = services.readers.read([&](Database& db) {
    RunRecord earlier = find_run_to_change(db, request.org, request.parameter("run"));
    if (member(body, "files").is_null()) notices = notices_of_newer_code(db, earlier);
    return earlier;
  });
  StartPlan plan = read_start_plan(services, request, body, first.flow_name);
  plan.run.trigger = "retry";
  plan.run.unknown_inputs = UnknownInputs::kKeep;
  plan.run.notices = std::move(notices);
  plan.aim =
      AimAtRetry{first.id, optional_string(body, "from"), !member(body, "executor").is_null()};
  return start_and_reply(services, request, std::move(plan));
}

}  // namespace

void add_start_routes(Router& router, Services& services) {
  router.add({"POST", "/v1/runs", Access::kRun, services.bind(start_new_run), kMaxFlowBodyBytes});
  router.add({"POST", "/v1/runs/{run}/retry", Access::kRun, services.bind(start_retry),
              kMaxFlowBodyBytes});
}

}  // namespace flow
