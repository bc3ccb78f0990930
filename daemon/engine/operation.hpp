#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>

#include "shared/base/time.hpp"

namespace flow {

class Error;
class Transaction;

/// Makes a command that a run limit refuses wait its turn instead.
struct SlotWait {
  std::uint64_t ticket = 0;  ///< Unique, for Engine::withdraw.
  WallTime since{};          ///< Its place in the queue.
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
