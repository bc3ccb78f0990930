#pragma once

#include <algorithm>
#include <array>
#include "shared/base/error.hpp"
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

/// In the order of ErrorKind.
inline constexpr std::array kErrorStatuses{400, 401, 403, 404, 405, 408, 409,
                                           413, 415, 429, 431, 500, 503};

constexpr int http_status(ErrorKind kind) {
  return kErrorStatuses.at(static_cast<std::size_t>(kind));
}

/// A proxy may send a status that flowd never does.
constexpr ErrorKind error_kind_for(int status) {
  const auto* known = std::ranges::find(kErrorStatuses, status);
  if (known != kErrorStatuses.end()) return static_cast<ErrorKind>(known - kErrorStatuses.begin());
  return status >= 500 ? ErrorKind::kUnavailable : ErrorKind::kInvalid;
}

}  // namespace flow
