#pragma once

#include <exception>
#include <functional>

namespace flow {

class Transaction;

struct Operation {
  /// May be called again after a rollback, so it must leave what it captured as it is.
  std::function<void(Transaction&)> apply;
  /// Once, on the engine's thread: after the commit, or with what was thrown.
  std::function<void(std::exception_ptr)> done;
};

}  // namespace flow
