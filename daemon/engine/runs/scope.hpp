#pragma once

#include <string>

#include "daemon/engine/steps/step.hpp"
#include "shared/flow/reference.hpp"

namespace flow {

class StepEnvironment;

/// For `run_limits.key`, which is read before any run exists.
class InputScope : public Scope {
 public:
  explicit InputScope(JsonText input) : input_(std::move(input)) {}

  JsonText data(const Reference& reference) override;
  std::optional<std::string> variable(std::string_view /*name*/) override { return std::nullopt; }
  std::string run_id() override { return {}; }

 private:
  JsonText input_;
};

/// What references read from a step's place in its run, or from the top level for no step.
class RunScope final : public Scope {
 public:
  RunScope(Transaction& tx, const RunRecord& run, const StepRecord* step)
      : tx_(tx), run_(run), step_(step) {}

  JsonText data(const Reference& reference) override;
  std::optional<std::string> variable(std::string_view name) override;
  std::string run_id() override { return run_.id.text; }

  /// Instead of from what the step's command would get.
  void read_variables_from(const StepEnvironment& environment) { environment_ = &environment; }

 private:
  std::optional<StepKey> scope_of(const Step& wanted);
  JsonText find(const Reference& reference);
  JsonText find_in_output(const Reference& reference);
  std::string status_of(const std::string& name);

  Transaction& tx_;
  const RunRecord& run_;
  const StepRecord* step_;

  const StepEnvironment* environment_ = nullptr;
  std::shared_ptr<const StepEnvironment> own_environment_;
};

/// Finds the parts of outputs that the step refers to while the slice lasts, so that its command
/// can then be put together from the cache. False where another turn must go on with them.
bool read_outputs_ahead(Transaction& tx, const ActiveStep& step);

}  // namespace flow
