#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/protocol/drains.hpp"
#include "shared/protocol/error_view.hpp"
#include "shared/protocol/flows.hpp"
#include "shared/protocol/run.hpp"
#include "shared/protocol/triggers.hpp"

// Words for the API's runs, steps and limits. Users' text in them is not yet printable.
namespace flow {

/// "WAITING_APPROVAL" as "waiting approval".
std::string status_words(Status status);

/// How long a run, step or attempt took, or has taken so far; nothing where it never started.
std::optional<Duration> elapsed_of(const Outcome& timed, WallTime now);
std::string elapsed_text(const Outcome& timed, WallTime now);

/// "2027-01-04T03:54:00.000Z (5m ago)"
std::string exact_time(std::optional<WallTime> time);

/// "exited with code 3 (StepFailedError)"
std::string describe_error(const std::optional<FailureView>& error);
/// "release succeeded in 3.2s (run abc)", or where it failed and why.
std::string describe_outcome(const RunView& run);

/// "release@3"
std::string flow_at(const std::string& flow, std::int64_t version);
/// "3/8"
std::string describe_progress(const ProgressView& progress);

/// "Slurm job 7 on n1" for a step's latest attempt, or why it is queued; empty for a local one.
std::string describe_job(const StepView& step);

/// What a step that is RETRYING, SLEEPING, PAUSED or WAITING_APPROVAL waits for, and until when.
std::string describe_wait(const StepView& step, WallTime now);
/// The commands that would end such a wait, if any.
std::vector<std::string> resume_commands(const StepView& step, const std::string& invocation);
/// The commands to try after a run failed.
std::vector<std::string> recovery_commands(const RunView& run, const std::string& invocation);

/// A refusal's message, then lines on who holds the slots and when a run fits.
std::string describe_refusal(const ErrorView& refusal);
/// "2 at once, 20 per 1h", or "none".
std::string describe_limits(const RunLimitsView& limits);

/// Which limits are pinned, and how to lift them; empty where nothing is pinned.
std::string describe_pins(const RawJson& pinned, const std::string& flow,
                          const std::string& invocation);

/// The strings of a list, with commas; past the first ten, only a count.
std::string list_some(const std::vector<std::string>& strings);

/// "deploy is drained since ... (5m ago): moving the database"
std::string drain_text(const DrainView& drain);

/// What fires it, such as "cron 30 2 * * * Europe/Riga" or "event order.paid".
std::string trigger_cause(const TriggerView& trigger);

/// Printable lines about a trigger that was just made or changed. They hold a hook's secret, which
/// no later reply does.
std::string announce_trigger(const TriggerView& trigger);

/// A step's label for people. The only step of a listed flow has that flow's name, which is given
/// once: "build", not "build/build". An item's values follow in brackets.
std::string step_title(std::string_view label, std::string_view item = "");

/// A need that another run had met, or the group that stands for a flow's `needs`.
bool is_met_need(const StepView& step);
bool is_needs_group(const StepView& step);

/// A row's flow, with its project where another row has a flow of that name from elsewhere.
template <typename Row>
std::string flow_among(const std::vector<Row>& rows, const Row& row) {
  const bool has_namesake = std::ranges::any_of(rows, [&](const Row& other) {
    return other.flow == row.flow && other.project != row.project;
  });
  std::string name = std::optional<std::string>(row.flow).value_or("");
  return has_namesake && !row.project.empty() ? name + " (" + row.project + ')' : name;
}

}  // namespace flow
