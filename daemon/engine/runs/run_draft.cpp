#include "daemon/engine/runs/run_draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "daemon/engine/runs/added_masks.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/runs/state_folder.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/reusable.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/secrets.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/reference.hpp"

namespace flow {
namespace {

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

}  // namespace

void aim_record(RunRecord& record, const Target& target, const Source& source) {
  const bool by_folder = target.flow.project.empty() && source.recorded_place;
  record.flow = target.flow.key;
  record.flow_name = flow_name_for(target.flow, record.org);
  record.project = by_folder ? source.recorded_place->project : target.flow.project;
  record.file = source.path;
  record.version = target.version.key;
  record.version_number = target.version.number;
}

Caller baseline_of(Transaction& tx, const FlowRecord& flow) {
  if (!flow.baseline.bytes.empty()) return Caller::decode(tx.vault.open(flow.baseline));
  return {.environment = {"PATH=/usr/local/bin:/usr/bin:/bin"}};
}

void give_secrets(Transaction& tx, const std::string& org, const Flow& definition,
                  RunContext& context) {
  context.set_secrets(gather_secrets(tx, org, definition, context.caller));
  context.also_mask(secret_inputs(definition.inputs, context.input));
}

std::optional<std::string> split_for(const RunLimits& limits, const RunContext& context) {
  if (limits.key.empty()) return std::nullopt;
  InputScope scope(context.input);
  return render_text(limits.key, scope);
}

RunRecord& insert_and_begin(Transaction& tx, RunRecord record, RunContext context,
                            const Target& target, const std::optional<Predecessor>& predecessor) {
  RunData data{.source = target.source, .variables = fingerprint_variables(tx, record, context)};
  choose_state_folder(tx, record, predecessor ? &predecessor->run : nullptr);
  std::vector<ReusableStep> reusable;
  std::vector<std::string> earlier_masks;
  if (predecessor) {
    // A child inherits them.
    if (!is_set(record.parent)) earlier_masks = masks_added_around(tx, predecessor->run);
    context.also_mask(
        secrets_in(tx.vault, store::get_small_run_data(tx.db, predecessor->run.key).input));
    reusable = plan_retry(tx, record, context, data, *predecessor);
  }
  store_input(tx, record, context, data);
  data.options = seal_options(tx.vault, context.options);
  store::insert_run(tx.db, record, data, context.seal(tx.vault));
  RunRecord& run = tx.adopt(std::move(record), std::move(context));
  add_masks(tx, run, earlier_masks);
  for (const ReusableStep& result : reusable) store::insert_reusable(tx.db, run.key, result);
  if (is_set(run.host)) tx.after_commit(effect::WatchHost{run.host, run.id});
  tx.defer({Task::Kind::kBeginRun, run.key});
  return run;
}

void insert_request(Transaction& tx, RunRecord& record, const RunContext& context,
                    const Target& target) {
  RunData data{.source = target.source};
  record.status = RunStatus::kQueued;
  record.queued_at = tx.now.wall;
  store_input(tx, record, context, data);
  data.options = seal_options(tx.vault, context.options);
  store::insert_run(tx.db, record, data, context.seal(tx.vault));
}

}  // namespace flow
