#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "daemon/base/instant.hpp"

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/store/budgets.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/waiters.hpp"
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

inline constexpr const char* kRunLimitCode = "run_limit";
inline constexpr const char* kDrainLimit = "drain";
inline constexpr const char* kSupersededCode = "superseded";
/// In one line, not counting those whose callers wait with them.
inline constexpr std::int64_t kMostStoredRequests = 1'000;

/// Why a request does not fit.
struct Refusal {
  /// The key of `run_limits`, or "drain", "waiting_line", "queue_full" or "debounce_seconds".
  std::string limit;
  std::string message;
  std::vector<RunId> blocking_runs;
  std::optional<Instant> allowed_at;  ///< When window and cooldown allow a run, if not now.
  Budgets budgets;
};

/// Why a newcomer that cannot wait would be refused now, if it would.
std::optional<Refusal> check_limits(Transaction& tx, const RunLimits& limits,
                                    const Budgets& budgets);
/// What keeps a request waiting now.
Refusal reason_to_wait(Transaction& tx, const WaiterRecord& waiter);
/// A refusal as its caller is told of it.
Error refusal_error(const Refusal& refusal, Moment now);

/// Whether a request that does not fit may wait.
enum class Patience : std::uint8_t { kByPolicy, kWaits, kNone };

/// A trigger's request waits this long for a newer one, before it asks for a slot.
struct Debounce {
  std::string trigger_id;
  Duration length{};
};

struct AdmissionRequest {
  Target target;
  std::string org;
  RunLimits limits;
  std::optional<std::string> split;  ///< The value of `run_limits.key`.
  Patience patience = Patience::kByPolicy;
  bool attached = false;       ///< Its caller would wait with it.
  StepKey calling_step{};      ///< The step whose command that caller is.
  bool first_in_line = false;  ///< It has waited, and is asked about again.
  std::optional<Debounce> debounce;
};

struct Admit {
  Budget spent;
};

struct Refuse {
  Refusal reason;
};

struct Wait {
  Refusal reason;
};

/// It waits, and others give way to it.
struct Supersede {
  Refusal reason;
  std::vector<WaiterRecord> replaced;
  std::vector<RunKey> in_the_way;  ///< To be cancelled.
};

using AdmissionDecision = std::variant<Admit, Refuse, Wait, Supersede>;

/// The one gate. It writes only where it admits: the rest is for waiting_line.hpp to carry out.
AdmissionDecision admit(Transaction& tx, const AdmissionRequest& request);

}  // namespace flow
