#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "daemon/base/instant.hpp"
#include "daemon/store/waiters.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// When the first of each waiting line is next worth asking. The lines themselves are rows, and
/// these are only hints: one too many costs a look, so a rollback need take none back.
class LineAlarms {
 public:
  /// The earliest time that is given counts.
  void wake(const WaitingLine& line, Instant time = {});
  void wake_when_freed(const WaitingLine& line, BudgetKey budget);
  void slot_freed(BudgetKey budget);
  /// After a change of limits, or a rollback. A new daemon begins so too.
  void wake_all() { all_due_ = true; }

  /// Takes the line's alarm, so whoever serves it must set the next.
  std::optional<WaitingLine> take_due(Database& db, Instant now);
  [[nodiscard]] std::optional<Instant> next_due() const;

 private:
  bool all_due_ = true;
  std::map<WaitingLine, Instant> times_;
  std::set<std::pair<Instant, WaitingLine>> by_time_;
  std::map<BudgetKey, std::set<WaitingLine>> held_back_by_;
};

}  // namespace flow
