#include "daemon/engine/runs/create_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/engine/steps/environment.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/budgets.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/reserve.hpp"
#include "daemon/store/reusable.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/secrets.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/reference.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

constexpr std::size_t kRunIdLength = 14;
constexpr Duration kIdempotencyKeyLifetime = std::chrono::days(7);

std::vector<Secret> gather_secrets(Transaction& tx, const std::string& org, const Flow& definition,
                                   const Caller& caller) {
  std::vector<Secret> secrets;
  std::vector<std::string> missing;
  for (const std::string& name : definition.secrets) {
    // CI systems set a secret that they withhold to nothing, so empty counts as missing.
    if (const auto given = caller.variable(name); given && !given->empty()) {
      secrets.push_back({name, std::string(*given)});
    } else if (const auto sealed = store::find_secret(tx.db, org, name)) {
      secrets.push_back({name, tx.vault.open(*sealed)});
    } else {
      missing.push_back(name);
    }
  }
  if (missing.empty()) return secrets;
  throw Error(ErrorKind::kInvalid, "missing_secret",
              fmt::format("The flow '{}' needs the secret {}: set it in the environment, or with "
                          "`flowctl secret set {}`",
                          definition.name, fmt::join(missing, ", "), missing.front()));
}

Caller baseline_of(Transaction& tx, const FlowRecord& flow) {
  if (!flow.baseline.bytes.empty()) return Caller::decode(tx.vault.open(flow.baseline));
  return {.environment = {"PATH=/usr/local/bin:/usr/bin:/bin"}};
}

RunContext context_for(const Target& target, Caller caller, JsonText input) {
  RunContext context;
  context.source = Source::decode(target.source);
  context.caller = std::move(caller);
  context.input = std::move(input);
  return context;
}

void give_secrets(Transaction& tx, const std::string& org, const Flow& definition,
                  RunContext& context) {
  context.set_secrets(gather_secrets(tx, org, definition, context.caller));
  context.also_mask(secret_inputs(definition, context.input));
}

RunRecord record_for(Transaction& tx, const std::string& org, const Target& target,
                     const Source& source) {
  const bool by_folder = target.flow.project.empty() && source.recorded_place;
  return {.id = {random_id(kRunIdLength)},
          .org = org,
          .flow = target.flow.key,
          .flow_name = flow_name_for(target.flow, org),
          .project = by_folder ? source.recorded_place->project : target.flow.project,
          .file = source.path,
          .version = target.version.key,
          .version_number = target.version.number,
          .created_at = tx.now.wall};
}

void store_input(Transaction& tx, const RunRecord& record, const RunContext& context,
                 RunData& data) {
  const JsonText& input = context.input;
  const bool is_exec = is_exec_flow(record.flow_name);
  if (!is_exec && input.text().size() > ValueCache::kLargeInputBytes &&
      context.shows_as_it_is(input)) {
    data.input_digest = tx.state.values.keep_input(tx.db, input);
    return;
  }
  data.input = context.guard(tx.vault, input);
  if (!is_exec) return;
  // A command's arguments may hold a password that nobody has declared, so all of them are sealed.
  if (data.input.sealed.bytes.empty()) data.input.sealed = tx.vault.seal(data.input.shown);
  data.input.shown = dump_json(without_arguments(shown(data.input)));
}

RunRecord& insert_and_begin(Transaction& tx, RunRecord record, RunContext context,
                            const Target& target, const std::optional<Predecessor>& predecessor) {
  RunData data{.source = target.source, .variables = fingerprint_variables(tx, record, context)};
  std::vector<ReusableStep> reusable;
  if (predecessor) {
    context.also_mask(
        secrets_in(tx.vault, store::get_small_run_data(tx.db, predecessor->run.key).input));
    reusable = plan_retry(tx, record, context, data, *predecessor);
  }
  store_input(tx, record, context, data);
  store::insert_run(tx.db, record, data, context.seal(tx.vault));
  RunRecord& run = tx.adopt(std::move(record), std::move(context));
  for (const ReusableStep& result : reusable) store::insert_reusable(tx.db, run.key, result);
  tx.defer({Task::Kind::kBeginRun, run.key});
  return run;
}

KeyedRun identify_request(Transaction& tx, const RunRequest& request, const RunContext& context) {
  KeyedRun asked{.input_digest = {tx.vault.fingerprint(context.input.text())},
                 .expires = tx.now.wall + kIdempotencyKeyLifetime,
                 .source = request.target.source};
  if (!context.caller.command.empty()) {
    asked.code_digest = {tx.vault.fingerprint(Caller{.command = context.caller.command}.encode())};
  } else if (request.from_file) {
    asked.code_digest = request.target.version.digest;
  }
  return asked;
}

/// How the run that has the key differs from the one that is asked for; empty where it does not.
std::string difference_from(Transaction& tx, const KeyedRun& keyed, const KeyedRun& asked,
                            const RunContext& context) {
  const RunRecord& run = tx.run(keyed.run);
  const Source source = Source::decode(
      keyed.source ? *keyed.source : store::get_small_run_data(tx.db, run.key).source);
  if (source.path != context.source.path && !source.is_beside(context.source))
    return "ran in " + source.directory();
  // Schema 1 stored a plain hash.
  if (keyed.input_digest != asked.input_digest &&
      keyed.input_digest.bytes != digest(context.input.text())) {
    return "has other input";
  }
  // A retry that has taken the key over may have mended the file.
  const bool same_code = !keyed.code_digest || !asked.code_digest ||
                         keyed.code_digest == asked.code_digest ||
                         store::get_version(tx.db, run.version).digest == asked.code_digest;
  return same_code ? "" : "ran other code";
}

std::optional<CreatedRun> join_keyed_run(Transaction& tx, const IdempotencyKey& key,
                                         const KeyedRun& asked, const RunContext& context) {
  const auto keyed = store::find_keyed_run(tx.db, key);
  if (!keyed || keyed->expires <= tx.now.wall) return std::nullopt;
  const RunRecord& run = tx.run(keyed->run);
  const std::string difference = difference_from(tx, *keyed, asked, context);
  if (difference.empty()) return CreatedRun{run.key, run.id, true};
  throw Error(
      ErrorKind::kConflict, "idempotency_conflict",
      fmt::format("The idempotency key '{}' belongs to run {}, which {}: repeat that request "
                  "exactly, or give another key",
                  key.name, run.id.text, difference));
}

std::optional<std::string> split_for(const RunLimits& limits, const RunContext& context) {
  if (limits.key.empty()) return std::nullopt;
  InputScope scope(context.input);
  return render_text(limits.key, scope);
}

void require_disk_space(Transaction& tx) {
  if (tx.state.reserve.replenish()) return;
  if (rlimit size{};
      ::getrlimit(RLIMIT_FSIZE, &size) == 0 && size.rlim_cur < Reserve::kLargestFileBytes) {
    throw unavailable(
        "flowd was started under `ulimit -f`, which leaves its files too little room: run `flowctl "
        "daemon restart` without that limit");
  }
  throw unavailable(
      fmt::format("The disk is full at {}, so no run can start: free some space, "
                  "or use `flowctl prune`",
                  tx.state.home));
}

std::string notices_for(Transaction& tx, const RunRequest& request) {
  std::string lines;
  for (const std::string& notice : request.notices) lines += notice + '\n';
  for (const std::string& notice : child_limit_notices(tx, request.target)) lines += notice + '\n';
  if (!request.target.flow.applied && tx.definition(request.target.version.key).triggers) {
    lines += "Its triggers are off until `flowctl apply` is given its file\n";
  }
  return lines;
}

void admit_or_throw(Transaction& tx, const RunRequest& request, const RunContext& context,
                    RunRecord& record) {
  const RunLimits limits = limits_in_force(tx, request.target.flow, request.target.version.key);
  AdmissionDecision decision =
      admit(tx, {request.target, request.org, limits, split_for(limits, context),
                 request.waits_for_slot ? request.calling_run : RunKey{}});
  if (auto* refusal = std::get_if<Refusal>(&decision)) {
    for (Extension* extension : tx.state.extensions) extension->run_refused(record, refusal->limit);
    throw RunRefused(std::move(*refusal), tx.now);
  }
  record.budget = std::get<Budget>(decision).whole;
  record.split_budget = std::get<Budget>(decision).split;
}

}  // namespace

Json without_arguments(Json input) {
  const Json command = member(input, "command");
  if (command.is_array() && command.size() > 1) input["command"] = {command.front(), "***"};
  return input;
}

CreatedRun create_run(Transaction& tx, const RunRequest& request) {
  const Target& target = request.target;
  const bool from_exec =
      request.caller && (!request.caller->command.empty() || request.predecessor);
  if (!from_exec) require_not_exec(target.flow.name);
  const Flow& definition = tx.definition(target.version.key);
  RunContext context =
      context_for(target, request.caller ? *request.caller : baseline_of(tx, target.flow),
                  resolve_input(definition, request.input,
                                request.input_text ? *request.input_text : Json::object(),
                                request.unknown_inputs));

  const IdempotencyKey key{
      request.org, target.flow.key,
      tx.vault.storable_id(request.idempotency_key.value_or(""), request.masks)};
  std::optional<KeyedRun> keyed;
  if (request.idempotency_key) {
    keyed = identify_request(tx, request, context);
    if (auto joined = join_keyed_run(tx, key, *keyed, context)) return std::move(*joined);
  }
  give_secrets(tx, request.org, definition, context);
  context.also_mask(request.masks);
  require_disk_space(tx);

  RunRecord record = record_for(tx, request.org, target, context.source);
  record.trigger = request.trigger;
  record.started_in = request.started_in;
  record.calling_run = request.caller_waits ? request.calling_run : RunKey{};
  record.event_depth = request.event_depth;
  record.no_retry = request.no_retry;
  record.executor = context.caller.needs_host ? ExecutorKind::kCaller : request.executor;
  record.host = request.host;
  if (is_set(record.host)) record.host_boot_id = tx.state.boot_id;
  record.notices = notices_for(tx, request);
  admit_or_throw(tx, request, context, record);
  if (is_set(record.host)) tx.after_commit(effect::WatchHost{record.host, record.id});

  const RunRecord& run =
      insert_and_begin(tx, std::move(record), std::move(context), target, request.predecessor);
  if (keyed) {
    keyed->run = run.key;
    store::put_keyed_run(tx.db, key, *keyed);
  }
  return {run.key, run.id};
}

RunRecord& create_child_run(Transaction& tx, const ActiveStep& parent, const Target& target,
                            const JsonText& input, const std::optional<Predecessor>& predecessor) {
  const Flow& definition = tx.definition(target.version.key);
  const RunContext& inherited = tx.context(parent.run);
  Caller caller = inherited.caller;
  caller.environment = environment_for_child(tx, parent);
  RunContext context =
      context_for(target, std::move(caller), resolve_child_input(definition, input));
  give_secrets(tx, parent.run.org, definition, context);
  context.also_mask(inherited.secret_values());

  RunRecord record = record_for(tx, parent.run.org, target, context.source);
  record.trigger = "child";
  record.started_in = parent.run.started_in;
  record.parent = parent.run.key;
  record.parent_id = parent.run.id;
  record.parent_step = parent.row.key;
  record.label = parent.run.label + parent.row.name + '/';
  record.concurrent = parent.run.concurrent || is_set(parent.row.parent);
  record.event_depth = parent.run.event_depth;
  record.no_retry = parent.run.no_retry;
  record.executor = parent.run.executor;
  return insert_and_begin(tx, std::move(record), std::move(context), target, predecessor);
}

}  // namespace flow
