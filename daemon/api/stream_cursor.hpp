#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/base/key_set.hpp"
#include "daemon/engine/changes.hpp"
#include "daemon/store/records.hpp"

// What a stream has yet to send, read a page at a time and put in order.
namespace flow {

class Database;

struct StreamedStep {
  StepRecord row;
  RunId run_id;
  std::string label;
  bool concurrent = false;
  bool log_has_grown = false;
  std::vector<AttemptRecord> attempts;  ///< Those not sent to their end, and always the latest.
};

/// An attempt's news, or with no attempt the step's own state.
struct StreamItem {
  const StreamedStep* step;
  const AttemptRecord* attempt;
};

struct StreamUpdate {
  std::vector<RunRecord> runs;
  std::deque<StreamedStep> steps;
  std::vector<StreamItem> items;  ///< They point into `steps`.
};

/// Whether `--step WANTED` means this step, whose `label` has the steps that lead to its run.
bool names_step(const std::string& wanted, const std::string& name, const std::string& label);

/// Remembers what a stream has been given, so that no attempt's output is sent twice.
class StreamCursor {
 public:
  /// `only_step` selects steps by name, with all that is inside them.
  StreamCursor(RunKey run, std::optional<std::string> only_step)
      : run_(run), only_step_(std::move(only_step)) {}

  /// Notes everything so far as unsent, and gives whether the run has ended.
  bool note_all(Database& db);
  /// Only once nothing is left of what was noted before.
  void note(const Unseen& unseen);

  /// Pages go by the order in which steps were made. So where there are several, only steps that
  /// ran side by side can come out of the order in which they ran.
  StreamUpdate read_page(Database& db);
  [[nodiscard]] bool has_more() const { return has_more_steps() || !runs_.empty(); }

  /// Throws Error where `only_step` has matched nothing.
  void require_selected_step() const;

 private:
  struct Owner {
    RunId id;
    std::string label;
    bool concurrent;
    StepKey parent_step;
  };

  [[nodiscard]] bool has_more_steps() const { return !steps_.empty() || !ended_groups_.empty(); }
  const Owner& owner_of(Database& db, RunKey run);
  bool selects(const StreamedStep& step, const Owner& owner);
  void add_next_step(Database& db, StreamUpdate& pass);
  void add_step(Database& db, StreamedStep found, StreamUpdate& pass);

  RunKey run_;
  std::optional<std::string> only_step_;
  KeySet<StepKey> selected_;
  std::map<RunKey, Owner> owners_;  ///< The run asked for, and those of this page.
  KeySet<StepKey> ended_;
  std::map<StepKey, AttemptKey> closed_;  ///< An open step's last attempt that was sent to its end.

  // What is noted, and not yet read.
  KeySet<RunKey> runs_;
  KeySet<StepKey> steps_;
  KeySet<StepKey> changed_;
  KeySet<StepKey> grown_logs_;
  std::map<StepKey, StepKey> ended_groups_;  ///< By their last member, which they must follow.
};

}  // namespace flow
