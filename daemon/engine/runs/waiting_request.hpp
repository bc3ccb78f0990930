#pragma once

#include <optional>

#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/store/records.hpp"
#include "daemon/store/waiters.hpp"

namespace flow {

class Transaction;

/// A stored request, read back as the run that it would be now. Everything throws Error where it
/// can no longer be one, as when its flow has been deleted.
class WaitingRequest {
 public:
  WaitingRequest(Transaction& tx, const WaiterRecord& waiter);

  AdmissionRequest for_admission();
  /// Replaces the request with its run, under the same id.
  const RunRecord& begin(const Budget& spent);

 private:
  [[nodiscard]] bool has_other_version() const { return target_.version.key != record_.version; }
  /// Unsealed only when it is needed, as most who are asked go on waiting.
  RunContext& context();
  [[nodiscard]] JsonText input_as_given(const JsonText& resolved) const;

  Transaction& tx_;
  const WaiterRecord& waiter_;
  RunRecord record_;
  Target target_;
  std::optional<RunContext> context_;
};

}  // namespace flow
