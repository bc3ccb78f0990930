#include "daemon/engine/runs/scope.hpp"

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/environment.hpp"
#include "daemon/engine/steps/group_output.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {

JsonText InputScope::data(const Reference& reference) {
  return follow_path(reference.root == Reference::Root::kInput ? input_ : JsonText(), reference);
}

JsonText RunScope::data(const Reference& reference) {
  JsonText value = find(reference);
  tx_.spend_on(value);
  return value;
}

JsonText RunScope::find(const Reference& reference) {
  if (reference.root == Reference::Root::kScheduledAt) return Json(run_.slot.text);
  if (reference.root == Reference::Root::kVisit) return Json(step_ != nullptr ? step_->visit : 1);
  if (reference.root == Reference::Root::kStepOutput) return find_in_output(reference);
  if (reference.root == Reference::Root::kStepStatus) return Json(status_of(reference.name));
  if (reference.root == Reference::Root::kItem) {
    const StepRecord* holder = step_ != nullptr ? nearest_item(tx_, *step_) : nullptr;
    return follow_path(holder != nullptr ? reveal_text(tx_.vault, holder->item) : JsonText(),
                       reference);
  }
  const JsonText& input = tx_.context(run_).input;
  if (reference.path.empty()) return input;
  return tx_.state.values.part(run_.id, StepKey{}, reference.path, [&] {
    tx_.spend_on(input);
    return follow_path(input, reference);
  });
}

std::optional<std::string> RunScope::variable(std::string_view name) {
  if (environment_ == nullptr) {
    own_environment_ =
        std::make_shared<StepEnvironment>(tx_, run_, step_, directory_of(tx_, run_, step_));
    environment_ = own_environment_.get();
  }
  return environment_->find(name);
}

JsonText RunScope::find_in_output(const Reference& reference) {
  const Flow& flow = tx_.definition(run_.version);
  const auto wanted = flow.steps_by_name.find(reference.name);
  if (wanted == flow.steps_by_name.end()) return {};
  const auto key =
      store::latest_success(tx_.db, run_.key, wanted->second->index, scope_of(*wanted->second));
  if (!key) return {};
  return tx_.state.values.part(run_.id, *key, reference.path, [&] {
    // Not by way of the transaction, which would keep each large output to its end.
    return follow_path(output_of(tx_.db, flow, store::get_step(tx_.db, *key), &tx_.vault),
                       reference);
  });
}

/// One that was never reached counts as skipped.
std::string RunScope::status_of(const std::string& name) {
  const Step& wanted = *tx_.definition(run_.version).steps_by_name.at(name);
  const auto scope = scope_of(wanted);
  const auto phase =
      scope ? store::latest_phase(tx_.db, run_.key, wanted.index, *scope) : std::nullopt;
  if (phase == Phase::kSucceeded) return "SUCCEEDED";
  if (phase == Phase::kFailed) return "FAILED";
  if (phase == Phase::kCancelled) return "CANCELLED";
  return phase.value_or(Phase::kSkipped) == Phase::kSkipped ? "SKIPPED" : "RUNNING";
}

/// A step in a group with `for_each` runs once an item, and its siblings read their own item's.
std::optional<StepKey> RunScope::scope_of(const Step& wanted) {
  const Step* repeated = wanted.group;
  while (repeated != nullptr && !repeated->for_each) repeated = repeated->group;
  if (repeated == nullptr) return StepKey{};
  if (step_ == nullptr) return std::nullopt;
  for (const StepRecord* level : levels_of(tx_, *step_)) {
    if (level->is_item && level->node == repeated->index) return level->key;
  }
  return std::nullopt;
}

bool read_outputs_ahead(Transaction& tx, const ActiveStep& step) {
  const std::vector<OutputPart>& parts = step.spec.reads;
  if (parts.size() < 2) return true;
  const StepKey reader = step.row.is_item ? step.row.parent : step.row.key;
  RunScope scope(tx, step.run, &step.row);
  for (std::size_t done = tx.state.values.parts_read(step.run.id, reader); done < parts.size();) {
    const OutputPart& part = parts[done++];
    try {
      scope.data({Reference::Root::kStepOutput, step.flow.all_steps[part.step]->name, part.path});
    } catch (const Error&) {
      done = parts.size();  // It fails the step when its command is put together.
    }
    tx.state.values.note_parts_read(step.run.id, reader, done);
    if (!tx.slice_lasts()) return false;
  }
  return true;
}

}  // namespace flow
