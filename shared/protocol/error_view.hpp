#pragma once

#include "shared/protocol/fields.hpp"

namespace flow {

class Error;

struct ProblemView {
  std::string message;
  FLOW_FIELDS(message)
};

/// An Error, with the details that a program acts on. Which it has depends on its code.
struct ErrorView {
  std::string code;
  std::string message;
  // run_limit
  std::string limit;
  std::vector<std::string> blocking_runs;
  std::optional<WallTime> allowed_at;
  // invalid_definition
  std::vector<ProblemView> problems;
  // not_applied
  std::string file;
  // confirm_question
  std::string run_id;
  std::string question;
  FLOW_FIELDS(code, message, limit, blocking_runs, allowed_at, problems, file, run_id, question)
};

/// The `error` of a reply or an event.
RawJson error_text(const Error& error);
ErrorView view_of(const Error& error);

}  // namespace flow
