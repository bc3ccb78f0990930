#pragma once

#include <map>
#include <string>

#include "daemon/engine/steps/step.hpp"
#include "shared/flow/reference.hpp"

namespace flow {

class StepEnvironment;

/// For `run_limits.key`, which is read before any run exists.
class InputScope : public Scope {
 public:
  explicit InputScope(const Json& input) : input_(input) {}

  const Json& input() override { return input_; }
  const Json& item() override;
  std::optional<std::string> variable(std::string_view /*name*/) override { return std::nullopt; }
  std::string run_id() override { return {}; }
  const Json& step_output(std::string_view step) override;

 private:
  const Json& input_;
};

/// What references read from a step's place in its run, or from the top level for no step.
class RunScope final : public InputScope {
 public:
  RunScope(Transaction& tx, const RunRecord& run, const StepRecord* step);

  const Json& item() override;
  std::optional<std::string> variable(std::string_view name) override;
  std::string run_id() override { return run_.id.text; }
  const Json& step_output(std::string_view name) override;

  /// Instead of from what the step's command would get.
  void read_variables_from(const StepEnvironment& environment) { environment_ = &environment; }

 private:
  std::optional<StepKey> scope_of(const Step& wanted);
  Data load_output(StepKey key);

  Transaction& tx_;
  const RunRecord& run_;
  const StepRecord* step_;
  Data item_;
  const StepEnvironment* environment_ = nullptr;
  std::shared_ptr<const StepEnvironment> own_environment_;
  std::map<StepKey, Data> outputs_;
};

}  // namespace flow
