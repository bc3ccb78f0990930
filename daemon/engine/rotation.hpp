#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// What a top run and its children have made since a command or a wait last came between. It
/// bounds a recursion that fans out with nothing to stop it.
struct Streak {
  static constexpr std::size_t kMaxChildRuns = 20'000;
  static constexpr std::size_t kMaxMembers = 250'000;

  WallTime since{};
  std::size_t child_runs = 0;
  std::size_t members = 0;
};

/// The top runs that have a backlog or a timer that is due, in the order of their next slice. The
/// rows have all of it but the streaks, so it is built again after a restart or a rollback.
class Rotation {
 public:
  [[nodiscard]] bool empty() const { return streaks_.empty(); }

  /// One that is there already keeps its place, and its streak unless one is given.
  void add(RunKey root, const std::optional<Streak>& streak = std::nullopt) {
    const auto [place, is_new] = streaks_.try_emplace(root);
    if (is_new) order_.push_back(root);
    if (streak) place->second = streak;
  }

  /// For a timer that has just come due. These get every other slice, so that they are not late by
  /// the number of runs that one signal has given a backlog.
  void add_due(RunKey root) {
    if (streaks_.try_emplace(root).second) due_.push_back(root);
  }

  std::pair<RunKey, std::optional<Streak>> take_next() {
    took_due_ = order_.empty() || (!due_.empty() && !took_due_);
    std::deque<RunKey>& queue = took_due_ ? due_ : order_;
    const RunKey root = queue.front();
    queue.pop_front();
    return {root, streaks_.extract(root).mapped()};
  }

 private:
  std::deque<RunKey> order_;
  std::deque<RunKey> due_;
  bool took_due_ = false;
  std::map<RunKey, std::optional<Streak>> streaks_;
};

}  // namespace flow
