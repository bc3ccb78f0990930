#include "daemon/engine/admission/line_alarms.hpp"

namespace flow {

void LineAlarms::wake(const WaitingLine& line, Instant time) {
  const auto [known, fresh] = times_.try_emplace(line, time);
  if (!fresh && known->second <= time) return;
  by_time_.erase({std::exchange(known->second, time), line});
  by_time_.emplace(time, line);
}

void LineAlarms::wake_when_freed(const WaitingLine& line, BudgetKey budget) {
  held_back_by_[budget].insert(line);
}

void LineAlarms::slot_freed(BudgetKey budget) {
  const auto held_back = held_back_by_.extract(budget);
  if (held_back.empty()) return;
  for (const WaitingLine& line : held_back.mapped()) wake(line);
}

std::optional<WaitingLine> LineAlarms::take_due(Database& db, Instant now) {
  if (all_due_) {
    for (const WaitingLine& line : store::waiting_lines(db)) wake(line);
    all_due_ = false;
  }
  if (by_time_.empty() || by_time_.begin()->first > now) return std::nullopt;
  WaitingLine line = std::move(by_time_.extract(by_time_.begin()).value().second);
  times_.erase(line);
  return line;
}

std::optional<Instant> LineAlarms::next_due() const {
  if (all_due_) return Instant{};
  return by_time_.empty() ? std::nullopt : std::optional(by_time_.begin()->first);
}

}  // namespace flow
