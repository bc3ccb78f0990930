#include "daemon/engine/runs/create_run.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/runs/reuse.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/engine/steps/command_environment.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/reserve.hpp"
#include "daemon/store/secrets.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"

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

RunContext context_for(const Target& target, Caller caller, Json input) {
  RunContext context;
  context.source = Source::decode(target.source);
  context.caller = std::move(caller);
  context.input_json = std::make_shared<const std::string>(dump_json(input));
  context.input = std::make_shared<const Json>(std::move(input));
  return context;
}

RunRecord record_for(Transaction& tx, const std::string& org, const Target& target) {
  return {.id = {random_id(kRunIdLength)},
          .org = org,
          .flow = target.flow.key,
          .flow_name = flow_name_for(target.flow, org),
          .version = target.version.key,
          .version_number = target.version.number,
          .created_at = tx.now.wall};
}

RunRecord& insert_and_begin(Transaction& tx, RunRecord record, RunContext context,
                            const Target& target, const std::optional<Predecessor>& predecessor) {
  if (predecessor) {
    record.retry_of = predecessor->run.id;
    context.also_mask(secrets_in(tx.vault, store::get_run_data(tx.db, predecessor->run.key).input));
  }
  const RunData data{.source = target.source, .input = context.guard_input(tx.vault)};
  store::insert_run(tx.db, record, data, context.seal(tx.vault));
  RunRecord& run = tx.adopt(std::move(record), std::move(context));
  if (predecessor) offer_successes(tx, run, *predecessor);
  begin_run(tx, run);
  return run;
}

std::optional<CreatedRun> join_keyed_run(Transaction& tx, const IdempotencyKey& key,
                                         const RunContext& context) {
  const auto keyed = store::find_keyed_run(tx.db, key);
  if (!keyed || keyed->expires <= tx.now.wall) return std::nullopt;
  const RunRecord& run = tx.run(keyed->run);
  if (keyed->input_digest.bytes != digest(*context.input_json)) {
    throw Error(ErrorKind::kConflict, "idempotency_conflict",
                fmt::format("The idempotency key '{}' belongs to run {}, which has other input: "
                            "give the same input, or another key",
                            key.name, run.id.text));
  }
  return CreatedRun{run.key, run.id, true};
}

std::optional<std::string> split_for(const RunLimits& limits, const RunContext& context) {
  if (limits.key.empty()) return std::nullopt;
  InputScope scope(*context.input);
  return render_text(limits.key, scope);
}

}  // namespace

CreatedRun create_run(Transaction& tx, const RunRequest& request) {
  const Target& target = request.target;
  const Flow& definition = tx.definition(target.version.key);
  RunContext context =
      context_for(target, request.caller ? *request.caller : baseline_of(tx, target.flow),
                  resolve_input(definition, request.input ? *request.input : Json::object(),
                                request.input_text ? *request.input_text : Json::object(),
                                request.unknown_inputs));
  const IdempotencyKey key{request.org, target.flow.key, request.idempotency_key.value_or("")};
  if (request.idempotency_key) {
    if (auto joined = join_keyed_run(tx, key, context)) return std::move(*joined);
  }
  context.set_secrets(gather_secrets(tx, request.org, definition, context.caller));
  if (is_set(request.calling_run)) {
    // A step's flowctl hands on the step's environment, and so its secrets.
    context.also_mask(tx.context(tx.run(request.calling_run)).secret_values());
  }
  if (!tx.state.reserve.replenish()) {
    throw unavailable(
        fmt::format("The disk is full at {}, so no run can start: free some space, "
                    "or use `flowctl prune`",
                    tx.state.home));
  }

  RunRecord record = record_for(tx, request.org, target);
  record.trigger = request.trigger;
  record.calling_run = request.caller_waits ? request.calling_run : RunKey{};
  record.event_depth = request.event_depth;
  record.no_retry = request.no_retry;
  record.executor = request.executor;
  for (const std::string& notice : child_limit_notices(tx, target)) record.notices += notice + '\n';
  if (!target.flow.applied && definition.triggers) {
    record.notices += "Its triggers are off until `flowctl apply` is given its file\n";
  }
  admit(tx, record, definition.run_limits, split_for(definition.run_limits, context),
        request.waits_for_slot ? request.calling_run : RunKey{});

  const auto input_json = context.input_json;
  const RunRecord& run =
      insert_and_begin(tx, std::move(record), std::move(context), target, request.predecessor);
  if (request.idempotency_key) {
    store::put_keyed_run(tx.db, key,
                         {run.key, {digest(*input_json)}, tx.now.wall + kIdempotencyKeyLifetime});
  }
  return {run.key, run.id};
}

RunRecord& create_child_run(Transaction& tx, const ActiveStep& parent, const Target& target,
                            Json input, const std::optional<Predecessor>& predecessor) {
  const Flow& definition = tx.definition(target.version.key);
  const RunContext& inherited = tx.context(parent.run);
  Caller caller = inherited.caller;
  caller.environment = environment_for_child(tx, parent);
  RunContext context =
      context_for(target, std::move(caller), resolve_child_input(definition, std::move(input)));
  context.set_secrets(gather_secrets(tx, parent.run.org, definition, context.caller));
  context.also_mask(inherited.secret_values());

  RunRecord record = record_for(tx, parent.run.org, target);
  record.trigger = "child";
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
