#include "daemon/api/run_lookup.hpp"

#include <fmt/format.h>

#include "daemon/store/database.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"

namespace flow {

RunRecord find_run_named(Database& db, const std::string& org, const std::string& name) {
  if (name == "last") {
    if (auto last = store::last_run(db, org)) return std::move(*last);
    throw not_found(fmt::format("The organization '{}' has no runs yet", org));
  }
  std::vector<RunRecord> found;
  if (!name.empty()) found = store::runs_with_prefix(db, org, name);
  if (found.empty()) {
    throw not_found(
        fmt::format("No run '{}' in the organization '{}': `flowctl runs` lists them", name, org));
  }
  if (found.size() > 1) {
    throw invalid(
        fmt::format("'{}' is the start of several runs, such as {} and {}: give more of it", name,
                    found[0].id.text, found[1].id.text));
  }
  return std::move(found.front());
}

void require_run(const RunRecord& run) {
  if (!is_request(run.status)) return;
  throw conflict(
      run.status == RunStatus::kQueued
          ? fmt::format(
                "{} is still waiting for a slot, and has not started yet: see `flowctl queue`",
                run.id.text)
          : fmt::format("{} never became a run: {}", run.id.text, run.error.message));
}

RunRecord find_run_to_change(Database& db, const std::string& org, const std::string& name,
                             const std::optional<std::string>& checkout) {
  RunRecord run = find_run_named(db, org, name);
  if (name != "last" || (checkout && run.started_in == checkout)) return run;
  const std::string started = run.started_in.value_or("").empty()
                                  ? "by " + run.trigger
                                  : "in " + run.started_in.value_or("");
  throw conflict(fmt::format(
      "The last run is {} of '{}', started {}, and not from the command line in this checkout. "
      "If you mean that run, give its id",
      run.id.text, run.flow_name, started));
}

}  // namespace flow
