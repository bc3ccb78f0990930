#pragma once

#include <set>
#include <string>

#include "daemon/engine/flows/source.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/ids.hpp"

// What differs between the definition that a run had and the one that its retry has.
namespace flow {

class Transaction;

using StepNames = std::set<std::string>;

struct DefinitionChanges {
  bool any = false;    ///< Even a deadline, which changes no result.
  StepNames steps;     ///< Those that would do something else now.
  StepNames children;  ///< `flow` steps that differ only inside their child's files.
};

struct RunDefinition {
  VersionKey version{};
  Source source;
};

DefinitionChanges compare_definitions(Transaction& tx, const RunDefinition& before,
                                      const RunDefinition& now);

/// Adds the step with all that is in it. Nothing for a step of `finally`, which always runs.
void add_step_and_members(const Step& step, StepNames& names);
/// Adds all that comes after the step.
void add_steps_after(const Flow& flow, const Step& step, StepNames& names);

/// The later steps whose results rest on what these made: on the scratch folder or on their
/// outputs, or on those of such a step.
StepNames readers_of(const Flow& flow, const StepNames& makers);

}  // namespace flow
