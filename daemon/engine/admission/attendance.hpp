#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "daemon/base/instant.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Attendant;

/// Which attached requests have a caller at this moment. Safe from any thread.
class Attendance {
 public:
  /// How long a new daemon keeps the places of callers that have yet to connect again.
  static constexpr Duration kTimeToReturn = std::chrono::seconds(3);

  explicit Attendance(Instant daemon_start) : returns_until_(daemon_start + kTimeToReturn) {}

  [[nodiscard]] bool is_attended(const RunId& request) const;
  [[nodiscard]] Instant returns_until() const { return returns_until_; }

 private:
  friend class Attendant;

  const Instant returns_until_;
  mutable std::mutex mutex_;
  std::multimap<RunId, const Attendant*> attendants_;
};

/// A caller that waits for a request to be admitted, until it leaves or this is destroyed.
class Attendant {
 public:
  /// `is_there` is asked on the engine's thread, just before a slot would be given.
  Attendant(Attendance& attendance, std::function<bool()> is_there)
      : attendance_(attendance), is_there_(std::move(is_there)) {}
  Attendant(const Attendant&) = delete;
  Attendant& operator=(const Attendant&) = delete;
  ~Attendant() { leave(); }

  /// In the transaction that stores the request, so that it is never seen without its caller.
  void attend(const RunId& request);
  void leave();

 private:
  friend class Attendance;

  Attendance& attendance_;
  std::function<bool()> is_there_;
  std::optional<std::multimap<RunId, const Attendant*>::iterator> entry_;
};

}  // namespace flow
