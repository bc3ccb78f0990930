#pragma once

#include "shared/protocol/run.hpp"
#include "shared/protocol/triggers.hpp"

// Stored flows and their run limits as the API shows them. `pinned` holds some keys of
// `run_limits`.
namespace flow {

/// A definition's `run_limits`, whose JSON shared/flow writes.
struct RunLimitsView {
  std::int64_t max_concurrent_runs = 0;
  std::int64_t max_runs_per_window = 0;
  double window_seconds = 0;
  double cooldown_seconds = 0;
  std::string key;
  std::string on_limit = "refuse";
  FLOW_FIELDS(max_concurrent_runs, max_runs_per_window, window_seconds, cooldown_seconds, key,
              on_limit)
};

struct RecentRun {
  std::string id;
  Status status = Status::kPending;
  WallTime created_at{};
  std::optional<WallTime> started_at;
  std::optional<WallTime> finished_at;
  FLOW_FIELDS(id, status, created_at, started_at, finished_at)
};

struct FlowSummary {
  std::string name;
  TextOrNull project;
  std::string description;
  std::int64_t version = 0;
  std::int64_t stated_version = 0;  ///< As its file has it, before any limit was pinned.
  bool applied = false;
  std::string path;
  WithJson<RunLimitsView> run_limits;
  RawJson pinned;
  std::int64_t in_flight = 0;
  std::optional<RunView> last_run;
  Omittable<std::vector<RecentRun>> recent_runs;  ///< Only where they are asked for.
  FLOW_FIELDS(name, project, description, version, stated_version, applied, path, run_limits,
              pinned, in_flight, last_run, recent_runs)
};

struct FlowList {
  WithJson<std::vector<FlowSummary>> flows;
  FLOW_FIELDS(flows)
};

struct VersionView {
  std::int64_t version = 0;
  bool current = false;
  WallTime created_at{};
  std::string path;
  WithJson<RunLimitsView> run_limits;
  FLOW_FIELDS(version, current, created_at, path, run_limits)
};

struct VersionList {
  WithJson<std::vector<VersionView>> versions;
  FLOW_FIELDS(versions)
};

/// One version of a flow, with its definition.
struct FlowView : VersionView {
  std::string name;
  TextOrNull project;
  RawJson pinned;
  RawJson definition;
  Omittable<std::string> yaml;
  FLOW_FIELDS(version, current, created_at, path, name, project, pinned, definition, yaml)
};

/// A flow's file, or a child's, as a request carries it.
struct SentFile {
  std::string path;
  std::string text;
  Omittable<std::string> flow;  ///< Which flow of a file that lists several.
  FLOW_FIELDS(path, text, flow)
};

struct ApplyRequest {
  std::vector<SentFile> files;
  bool force = false;
  Omittable<std::string> caller;
  FLOW_FIELDS(files, force, caller)
};

struct AppliedFlow {
  std::string name;
  TextOrNull project;
  std::int64_t version = 0;
  bool changed = true;
  RawJson pinned;
  std::vector<WithJson<TriggerView>> triggers;
  std::vector<std::string> notices;
  FLOW_FIELDS(name, project, version, changed, pinned, triggers, notices)
};

struct BudgetView {
  std::optional<std::string> key;
  std::int64_t in_progress = 0;
  std::vector<std::string> holders;
  std::int64_t waiting = 0;
  std::int64_t started_in_window = 0;
  std::optional<WallTime> window_slides_at;
  std::optional<WallTime> last_started_at;
  bool allowed = false;
  std::optional<WallTime> allowed_at;
  TextOrNull refusal;
  FLOW_FIELDS(key, in_progress, holders, waiting, started_in_window, window_slides_at,
              last_started_at, allowed, allowed_at, refusal)
};

/// It repeats its first budget, which for most flows is the only one.
struct LimitsView : BudgetView {
  std::string flow;
  TextOrNull project;
  std::int64_t version = 0;
  RawJson pinned;
  WithJson<RunLimitsView> run_limits;
  std::vector<BudgetView> budgets;
  FLOW_FIELDS(key, in_progress, holders, waiting, started_in_window, window_slides_at,
              last_started_at, allowed, allowed_at, refusal, flow, project, version, pinned,
              run_limits, budgets)
};

}  // namespace flow
