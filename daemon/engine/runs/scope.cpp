#include "daemon/engine/runs/scope.hpp"

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/environment.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

const Json& json_null() {
  static const Json null;
  return null;
}

}  // namespace

const Json& InputScope::item() { return json_null(); }
const Json& InputScope::step_output(std::string_view /*step*/) { return json_null(); }

RunScope::RunScope(Transaction& tx, const RunRecord& run, const StepRecord* step)
    : InputScope(*tx.context(run).input), tx_(tx), run_(run), step_(step) {}

const Json& RunScope::item() {
  const StepRecord* holder = step_ != nullptr ? nearest_item(tx_, *step_) : nullptr;
  if (holder == nullptr) return json_null();
  if (!item_) item_ = std::make_shared<const Json>(reveal(tx_.vault, holder->item));
  return *item_;
}

std::optional<std::string> RunScope::variable(std::string_view name) {
  if (environment_ == nullptr) {
    own_environment_ =
        std::make_shared<StepEnvironment>(tx_, run_, step_, directory_of(tx_, run_, step_));
    environment_ = own_environment_.get();
  }
  return environment_->find(name);
}

const Json& RunScope::step_output(std::string_view name) {
  const auto& steps = tx_.definition(run_.version).steps_by_name;
  const auto wanted = steps.find(name);
  if (wanted == steps.end()) return json_null();
  const auto key =
      store::latest_success(tx_.db, run_.key, wanted->second->index, scope_of(*wanted->second));
  if (!key) return json_null();
  Data& output = outputs_[*key];
  if (!output) output = load_output(*key);
  return *output;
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

/// Kept across transactions, or each of many items would parse the same large output.
Data RunScope::load_output(StepKey key) {
  auto& cache = tx_.state.outputs;
  if (Data known = cache.find({run_.id, key})) return known;
  const GuardedJson& stored = tx_.step(key).output;
  constexpr std::size_t kBytesForAnEntry = 512;
  return cache.put({run_.id, key}, std::make_shared<const Json>(reveal(tx_.vault, stored)),
                   kBytesForAnEntry + 4 * stored.shown.size());
}

}  // namespace flow
