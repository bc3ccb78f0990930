#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/changes.hpp"
#include "daemon/store/records.hpp"

// What a stream has yet to send, read from one snapshot and put in order.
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
  bool ended = false;
};

/// Remembers what a stream has been given, so that no attempt's output is sent twice.
class StreamCursor {
 public:
  /// `only_step` selects steps by name, with all that is inside them.
  StreamCursor(RunKey run, std::optional<std::string> only_step)
      : run_(run), only_step_(std::move(only_step)) {}

  StreamUpdate read_all(Database& db);
  StreamUpdate read(Database& db, const Unseen& unseen);

  /// Throws Error where `only_step` has matched nothing.
  void require_selected_step() const;

 private:
  struct Owner {
    RunId id;
    std::string label;
    bool concurrent;
    StepKey parent_step;
  };
  struct Progress {
    AttemptKey closed{};  ///< The last attempt that was sent to its end.
    bool ended = false;
  };

  bool selects(const StreamedStep& step, const Owner& owner);
  void add_step(Database& db, StepKey key, const Unseen& unseen, StreamUpdate& pass);

  RunKey run_;
  std::optional<std::string> only_step_;
  std::set<StepKey> selected_;
  std::map<RunKey, Owner> owners_;
  std::map<StepKey, Progress> progress_;
};

}  // namespace flow
