#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>

#include "shared/base/time.hpp"

namespace flow {

class Error;
class Transaction;

/// A place in the line for a slot. One who does not wait comes after all who do.
struct Arrival {
  WallTime time = WallTime::max();
  std::uint64_t ticket = 0;  ///< Unique, for Engine::withdraw.

  auto operator<=>(const Arrival&) const = default;
};

/// Makes an operation that a run limit refuses wait its turn instead.
struct SlotWait {
  Arrival arrival;
  /// Each time that it is refused, on the engine's thread.
  std::function<void(const Error&)> refused;
};

struct Operation {
  /// May be called again after a rollback, so it must leave what it captured as it is.
  std::function<void(Transaction&)> apply;
  /// Once, on the engine's thread: after the commit, or with what was thrown.
  std::function<void(std::exception_ptr)> done;
  std::optional<SlotWait> wait;
};

}  // namespace flow
