#include "daemon/engine/runs/create_run.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/admission/limits.hpp"
#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/admission/waiting_line.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/dotenv.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_draft.hpp"
#include "daemon/engine/runs/run_options.hpp"
#include "daemon/engine/steps/child.hpp"
#include "daemon/engine/steps/environment.hpp"
#include "daemon/engine/steps/needs.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/budgets.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/reserve.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

constexpr std::size_t kRunIdLength = 14;
constexpr Duration kIdempotencyKeyLifetime = std::chrono::days(7);

RunContext context_for(Transaction& tx, const Target& target, Caller caller, JsonText input) {
  RunContext context;
  context.source = Source::decode(target.source);
  context.caller = std::move(caller);
  apply_dotenv(tx, target, context.source, context.caller);
  context.input = std::move(input);
  return context;
}

RunRecord record_for(Transaction& tx, const std::string& org, const Target& target,
                     const Source& source) {
  RunRecord record{.id = {random_id(kRunIdLength)}, .org = org, .created_at = tx.now.wall};
  aim_record(record, target, source);
  return record;
}

KeyedRun identify_request(Transaction& tx, const RunRequest& request, const RunContext& context) {
  std::string options = request.options.encode();
  const std::string_view input = context.input.text();
  KeyedRun asked{.input_digest = {options.empty() ? tx.vault.fingerprint(input)
                                                  : tx.vault.fingerprint(options.append(input))},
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
    return "has other input or arguments";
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
  if (difference.empty())
    return CreatedRun{run.key, run.id, true, run.status == RunStatus::kQueued};
  throw Error(
      ErrorKind::kConflict, "idempotency_conflict",
      fmt::format("The idempotency key '{}' belongs to run {}, which {}: repeat that request "
                  "exactly, or give another key",
                  key.name, run.id.text, difference));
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
  if (const std::string& notice = tx.definition(request.target.version.key).scratch_notice;
      !notice.empty())
    lines += notice + '\n';
  if (!request.target.flow.applied && tx.definition(request.target.version.key).triggers) {
    lines += "Its triggers are off until `flowctl apply` is given its file\n";
  }
  return lines;
}

/// The declared inputs that the caller gave no value.
std::string defaulted_inputs(const Flow& definition, const RunRequest& request) {
  Json names = Json::array();
  if (!definition.inputs || !request.follows_current) return dump_json(names);
  const JsonText::Members given = request.input.members();
  for (const auto& [name, declared] : *definition.inputs) {
    const bool as_text = request.input_text && request.input_text->contains(name);
    if (!as_text && !given.contains(name)) names.push_back(name);
  }
  return dump_json(names);
}

/// Carries out the decision about a request that has just arrived.
struct Arrival {
  Transaction& tx;
  const RunRequest& request;
  const AdmissionRequest& asked;
  RunRecord& record;
  RunContext& context;
  std::optional<std::string> key_name;

  CreatedRun operator()(const Admit& decision) const {
    record.budget = decision.spent.whole;
    record.split_budget = decision.spent.split;
    const RunRecord& run = insert_and_begin(tx, std::move(record), std::move(context),
                                            request.target, request.predecessor);
    return {run.key, run.id};
  }

  CreatedRun operator()(const Refuse& decision) const {
    count_refusal(decision.reason);
    throw refusal_error(decision.reason, tx.now);
  }

  CreatedRun operator()(const Wait& decision) const {
    if (asked.limits.on_limit == OnLimit::kRefuse) count_refusal(decision.reason);
    return wait_in_line(decision.reason);
  }

  CreatedRun operator()(const Supersede& decision) const {
    make_way(tx, decision, record.id);
    return wait_in_line(decision.reason);
  }

  void count_refusal(const Refusal& reason) const {
    for (Extension* extension : tx.state.extensions) extension->run_refused(record, reason.limit);
  }

  [[nodiscard]] CreatedRun wait_in_line(const Refusal& reason) const {
    if (const auto& earlier = request.predecessor) {
      // Its plan is made again at its turn. This one only finds a mistake while its caller listens.
      RunRecord trial = record;
      plan_retry(tx, trial, context, {.source = request.target.source}, *earlier);
      record.retry_of = earlier->run.id;
      context.also_mask(
          secrets_in(tx.vault, store::get_small_run_data(tx.db, earlier->run.key).input));
    }
    insert_request(tx, record, context, request.target);
    join_line(tx,
              {.request = record.key,
               .id = record.id,
               .limit_key = asked.limits.key,
               .attached = asked.attached,
               .asked_by = request.asked_by,
               .request_key = request.request_key,
               .calling_step = asked.calling_step,
               .follows_current = request.follows_current,
               .defaulted_inputs = defaulted_inputs(tx.definition(record.version), request),
               .retry_from = request.predecessor.and_then(
                   [](const Predecessor& earlier) { return earlier.from; }),
               .idempotency_key = key_name,
               .not_before = request.debounce ? reason.allowed_at.value() : Instant{}},
              reason);
    return {record.key, record.id, false, true};
  }
};

AdmissionRequest admission_request(Transaction& tx, const RunRequest& request,
                                   const RunContext& context) {
  const RunLimits limits = limits_in_force(tx, request.target.flow, request.target.version.key);
  return {.target = request.target,
          .org = request.org,
          .limits = limits,
          .split = split_for(limits, context),
          .patience = request.patience,
          .attached = request.is_attached(),
          .calling_step = request.is_attached() ? request.calling_step : StepKey{},
          .debounce = request.debounce};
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
  if (request.caller) require_dotenv_read(tx, target, *request.caller);
  if (request.input_digest)
    tx.state.values.remember_input(*request.input_digest, request.input.shared_text());
  const Flow& definition = tx.definition(target.version.key);
  RunContext context =
      context_for(tx, target, request.caller ? *request.caller : baseline_of(tx, target.flow),
                  resolve_input(definition, request.input,
                                request.input_text ? *request.input_text : Json::object(),
                                request.unknown_inputs));

  context.options = request.options;
  const std::vector<std::string> kept = fit_options(tx, target, context.options);
  const IdempotencyKey key{
      request.org, target.flow.key,
      tx.vault.storable_id(request.idempotency_key.value_or(""), request.masks)};
  std::optional<KeyedRun> keyed;
  if (request.idempotency_key) {
    keyed = identify_request(tx, request, context);
    if (auto joined = join_keyed_run(tx, key, *keyed, context)) {
      if (joined->queued && !request.is_attached()) keep_without_caller(tx, joined->key);
      return std::move(*joined);
    }
  }
  give_secrets(tx, request.org, definition, context);
  context.also_mask(request.masks);
  require_pools(tx, request.org, target);
  require_disk_space(tx);

  RunRecord record = record_for(tx, request.org, target, context.source);
  record.trigger = request.trigger;
  record.slot = request.predecessor ? request.predecessor->run.slot : request.slot;
  record.started_in = request.started_in;
  record.calling_step = request.caller_waits ? request.calling_step : StepKey{};
  record.event_depth = request.event_depth;
  record.no_retry = request.no_retry;
  record.runner = request.runner;
  record.executor = context.caller.needs_host ? ExecutorKind::kCaller : request.executor;
  record.host = request.host;
  if (is_set(record.host)) record.host_boot_id = tx.state.boot_id;
  record.notices = notices_for(tx, request);
  for (const std::string& notice : kept) record.notices += notice + '\n';

  const AdmissionRequest asked = admission_request(tx, request, context);
  CreatedRun run = std::visit(
      Arrival{tx, request, asked, record, context, keyed ? std::optional(key.name) : std::nullopt},
      admit(tx, asked));
  if (keyed) {
    keyed->run = run.key;
    store::put_keyed_run(tx.db, key, *keyed);
  }
  return run;
}

RunRecord& create_child_run(Transaction& tx, const ActiveStep& parent, const Target& target,
                            const JsonText& input, const std::optional<Predecessor>& predecessor) {
  const Flow& definition = tx.definition(target.version.key);
  const RunContext& inherited = tx.context(parent.run);
  Caller caller = inherited.caller;
  caller.environment = environment_for_child(tx, parent);
  RunContext context =
      context_for(tx, target, std::move(caller), resolve_child_input(definition, input));
  context.options.force = inherited.options.force;
  give_secrets(tx, parent.run.org, definition, context);
  context.also_mask(inherited.secret_values());

  RunRecord record = record_for(tx, parent.run.org, target, context.source);
  record.trigger = "child";
  record.slot.text = parent.run.slot.text;
  record.started_in = parent.run.started_in;
  record.parent = parent.run.key;
  record.parent_id = parent.run.id;
  record.parent_step = parent.row.key;
  record.label = parent.run.label + parent.row.name + '/';
  record.concurrent =
      parent.run.concurrent || (is_set(parent.row.parent) && !is_needed_alone(parent.spec));
  record.event_depth = parent.run.event_depth;
  record.no_retry = parent.run.no_retry;
  record.executor = parent.run.executor;
  return insert_and_begin(tx, std::move(record), std::move(context), target, predecessor);
}

}  // namespace flow
