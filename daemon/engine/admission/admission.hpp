#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/base/instant.hpp"
#include "daemon/engine/admission/slot_queue.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/store/budgets.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/flows.hpp"
#include "shared/base/error.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

class Transaction;

/// What a run would count against. A zero key stands for a budget that no run has used.
struct Budgets {
  WaitingLine line;
  Budget own;
  std::vector<Budget> used;  ///< Its own, and those of the flows that may be the same.
};

Budgets find_budgets(Database& db, const FlowRecord& flow, const std::string& org,
                     const std::optional<std::string>& split);

struct Usage {
  std::int64_t in_progress = 0;
  std::optional<Instant> last_start;
};

Usage usage_of(Database& db, const Budgets& budgets);
std::int64_t admissions_in_window(Transaction& tx, const RunLimits& limits, const Budgets& budgets);
std::vector<RunId> slot_holders(Database& db, const Budgets& budgets);

struct Refusal {
  std::string limit;  ///< The key of `run_limits`, or "waiting_line".
  std::string message;
  std::vector<RunId> blocking_runs;
  std::optional<Instant> allowed_at;  ///< When window and cooldown allow a run, if not now.
  bool worth_waiting = true;          ///< Not where the caller's own run holds the slots.
  Budgets budgets;
};

/// Why a run would be refused now, if it would.
std::optional<Refusal> check_limits(Transaction& tx, const RunLimits& limits,
                                    const Budgets& budgets);

struct AdmissionRequest {
  Target target;
  std::string org;
  RunLimits limits;
  std::optional<std::string> split;  ///< The value of `run_limits.key`.
  RunKey waiting_run{};              ///< The run whose step would wait for the slot.
};

/// The budget that has been spent, or why none was.
using AdmissionDecision = std::variant<Budget, Refusal>;

/// The one gate. It writes nothing for a refusal.
AdmissionDecision admit(Transaction& tx, const AdmissionRequest& request);

/// A refusal as its caller is told of it, with the code "run_limit".
class RunRefused : public Error {
 public:
  RunRefused(Refusal refusal, Moment now);

  [[nodiscard]] const Refusal& refusal() const { return *refusal_; }

 private:
  std::shared_ptr<const Refusal> refusal_;
};

}  // namespace flow
