#include "daemon/engine/admission/attendance.hpp"

#include <algorithm>

namespace flow {

bool Attendance::is_attended(const RunId& request) const {
  const std::scoped_lock lock(mutex_);
  const auto [first, last] = attendants_.equal_range(request);
  return std::any_of(first, last, [](const auto& entry) { return entry.second->is_there_(); });
}

void Attendant::attend(const RunId& request) {
  leave();
  const std::scoped_lock lock(attendance_.mutex_);
  entry_ = attendance_.attendants_.emplace(request, this);
}

void Attendant::leave() {
  if (!entry_) return;
  const std::scoped_lock lock(attendance_.mutex_);
  attendance_.attendants_.erase(*entry_);
  entry_.reset();
}

}  // namespace flow
