#pragma once

#include <optional>

#include "daemon/store/records.hpp"
#include "tests/unit/simulation/journal.hpp"
#include "tests/unit/simulation/machine.hpp"
#include "tests/unit/simulation/random_flow.hpp"

namespace flow::test {

/// How often each kind of thing has happened.
using Tally = std::map<std::string, std::int64_t>;

/// A run that somebody wants, and the place in the journal at which they asked.
struct Claim {
  std::int64_t position = 0;
  std::int64_t flow = 0;
  std::string org;
  std::size_t plan = 0;
  std::string target;
};

/// For the entry of a new run, or of a request that joins a line.
inline Claim claim_of(const Entry& entry) {
  return {entry.position, entry.owner, entry.org, static_cast<std::size_t>(entry.number),
          entry.detail};
}

/// Knows the promises, and shares no logic with the engine. Everything throws Violation.
class Model {
 public:
  struct Run {
    std::string id;
    Claim claim;
    std::int64_t parent = 0;
    Duration created{};
    RunStatus status = RunStatus::kPending;
    std::optional<std::int64_t> end_position;
    std::vector<std::int64_t> steps;  ///< Those of the top level.
    int open_parts = 0;               ///< Steps and children.
    bool is_ending = false;
  };

  /// What a claim is up against.
  struct Use {
    int in_flight = 0;
    int staying = 0;  ///< Those in flight that have not begun to end.
    bool held_by_time = false;
    std::int64_t last_end = 0;  ///< The position at which a slot was last freed.
  };

  Model(const Plans& plans, const Machine& machine, Tally& tally)
      : plans_(plans), machine_(machine), tally_(tally) {}

  void observe(const Entry& entry);
  /// After each turn of the engine, before any time passes.
  void check_processes() const;
  /// What must hold once a healthy engine has nothing more to do.
  void check_rest(std::int64_t workers) const;

  [[nodiscard]] Use use_of(const Claim& claim) const;
  [[nodiscard]] bool fits(const Claim& claim) const;
  /// Whether two claims wait in one line.
  [[nodiscard]] bool same_budget(const Claim& one, const Claim& other) const;
  [[nodiscard]] bool has_happened(const std::string& once) const { return once_.contains(once); }
  [[nodiscard]] std::int64_t position() const { return position_; }
  [[nodiscard]] const std::map<std::int64_t, Run>& runs() const { return runs_; }

 private:
  struct Step {
    std::int64_t run = 0;
    std::int64_t parent = 0;
    std::string name;
    std::string kind;
    const StepPlan* plan = nullptr;
    Phase phase = Phase::kReady;
    Duration since{};
    bool cancelled = false;
    std::string error;
    std::int64_t attempts = 0;
    bool attempt_open = false;
    std::vector<std::int64_t> members;
  };

  void add_run(const Entry& entry);
  void change_run(const Entry& entry);
  void check_outcome(const Run& run, bool forced) const;
  void add_step(const Entry& entry);
  void change_step(const Entry& entry);
  void check_start(const Step& step) const;
  void add_attempt(const Entry& entry);
  void close_attempt(const Entry& entry);

  const Plans& plans_;
  const Machine& machine_;
  Tally& tally_;
  std::int64_t position_ = 0;
  std::map<std::int64_t, Run> runs_;
  std::map<std::int64_t, Step> steps_;
  std::set<std::int64_t> open_steps_;
  std::map<AttemptId, std::int64_t> commands_;  ///< Those that run, each with its step.
  std::set<std::string> once_;
};

}  // namespace flow::test
