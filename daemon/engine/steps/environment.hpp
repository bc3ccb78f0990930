#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/records.hpp"
#include "shared/base/json_fwd.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/reference.hpp"
#include "shared/supervisor/attempt.hpp"

namespace flow {

/// The variables at a step's place in its run, or at the top level for no step: the caller's, then
/// secrets, inputs, `env` from the flow inwards, and our own. Everything throws Error.
class StepEnvironment {
 public:
  /// A variable that nobody asked for and that cannot be set fails only a `script` that names it.
  StepEnvironment(Transaction& tx, const RunRecord& run, const StepRecord* step,
                  const std::string& directory, std::string_view script = {});

  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  /// NAME=value
  [[nodiscard]] std::vector<std::string> for_command(const AttemptSpec& spec,
                                                     std::int64_t attempt_number);
  /// With only the `env` of the step and the groups around it.
  [[nodiscard]] std::vector<std::string> for_child() const;

 private:
  /// On top of the caller's. No value means "leave it unset".
  using Overlay = std::map<std::string, std::optional<std::string>, std::less<>>;

  void set(const std::string& name, std::string value);
  void offer(const std::string& name, const Reference& value);
  void set_own_variables();
  void set_state_folder();
  Overlay render(const Variables& env, const StepRecord* level);
  [[nodiscard]] std::vector<std::string> over_callers(const Overlay& overlay) const;

  Transaction& tx_;
  const RunRecord& run_;
  const StepRecord* step_;
  const Flow& flow_;
  const RunContext& context_;
  std::string_view script_;

  Overlay values_;
  Overlay of_steps_;
};

/// Where the step's command runs.
std::string directory_of(Transaction& tx, const RunRecord& run, const StepRecord* step);

/// What a `flow` step's child inherits: the caller's variables, then the `env` of the step and the
/// groups around it. The flow's own `env` stays behind, as in GitHub Actions.
std::vector<std::string> environment_for_child(Transaction& tx, const ActiveStep& step);

}  // namespace flow
