#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/steps/step.hpp"
#include "shared/base/json_text.hpp"

namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const ApprovalAction& action);
void time_out_approval(Transaction& tx, const ActiveStep& step);

struct Decision {
  bool approved = false;
  std::string by;
  std::string comment;
  // Without either, only a run's first question is answered.
  std::optional<std::string> step;
  std::optional<std::string> question;
  // For the approval's `inputs`, as for a run's.
  JsonText input;
  Data input_text;
  std::vector<std::string> masks;  ///< The secrets of a step that answers.
};

/// A question as an answer or an Error repeats it: `question`, `step` and `message`.
using QuestionJson = Json;

/// Decides an approval that the run or one of its children waits for, and gives the question.
/// Throws an Error that says what became of it where it is not open. That has the code
/// "confirm_question" where the answer may have been meant for an earlier one.
QuestionJson decide_approval(Transaction& tx, const RunRecord& run, const Decision& decision);

/// The id of an approval's question.
std::string question_id(StepKey step);
/// Its message, masked.
std::string render_question(Transaction& tx, const ActiveStep& step, const ApprovalAction& action);

}  // namespace flow
