#pragma once

#include <concepts>
#include <exception>
#include <functional>
#include <type_traits>

namespace flow {

class Transaction;

/// What a request asks of the engine: a plain struct of values that are parsed and checked, which
/// applies itself to a transaction. It may be applied again after a rollback, so it cannot change.
template <typename T>
concept OperationData = std::is_aggregate_v<T> && std::invocable<const T&, Transaction&>;

/// Any such struct that gives this result. The struct must outlive it.
template <typename Result>
class OperationRef {
 public:
  template <OperationData T>
  OperationRef(const T& data) : apply_(std::cref(data)) {}

  Result operator()(Transaction& tx) const { return apply_(tx); }

 private:
  std::function<Result(Transaction&)> apply_;
};

/// One of them in the engine's queue.
struct Operation {
  std::function<void(Transaction&)> apply;
  /// Once, on the engine's thread: after the commit, or with what was thrown.
  std::function<void(std::exception_ptr)> done;
};

}  // namespace flow
