#include "shared/flow/errors.hpp"

#include <algorithm>

#include "shared/base/json.hpp"
#include "shared/flow/limits.hpp"

namespace flow {

void DefinitionErrors::add(const Error& error) {
  // Two flows may name the same broken child.
  const auto same = [&](const Error& known) {
    return std::string_view(known.what()) == error.what();
  };
  if (std::ranges::any_of(errors_, same)) return;
  errors_.push_back(error);
  problems_ += error.details().at("problems").size();
  if (problems_ >= kMaxProblems) throw_any();
}

void DefinitionErrors::throw_any() const {
  if (errors_.empty()) return;
  std::string lines;
  Json problems = Json::array();
  for (const Error& error : errors_) {
    lines.append(lines.empty() ? "" : "\n").append(error.what());
    for (const Json& problem : error.details().at("problems")) problems.push_back(problem);
  }
  throw Error(ErrorKind::kInvalid, kInvalidDefinition, lines, {{"problems", std::move(problems)}});
}

}  // namespace flow
