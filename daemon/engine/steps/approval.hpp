#pragma once

#include <optional>
#include <string>

#include "daemon/engine/steps/step.hpp"

namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const ApprovalAction& action);
void time_out_approval(Transaction& tx, const ActiveStep& step);

struct Decision {
  bool approved = false;
  std::string by;
  std::string comment;
  std::optional<std::string> step;  ///< Needed where several wait.
};

/// Decides the approval that the run or one of its children waits for. Throws Error (409) that
/// says what became of it where none does.
void decide_approval(Transaction& tx, const RunRecord& run, const Decision& decision);

}  // namespace flow
