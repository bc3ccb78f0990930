#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "daemon/engine/admission/attendance.hpp"
#include "daemon/engine/admission/line_alarms.hpp"
#include "daemon/engine/changes.hpp"
#include "daemon/engine/clock.hpp"
#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/engine/workers.hpp"
#include "daemon/executors/executor.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/reserve.hpp"
#include "daemon/store/vault.hpp"
#include "shared/os/waker.hpp"
#include "shared/protocol/home.hpp"

namespace flow {

/// When the engine next has work of its own.
struct Alarms {
  std::optional<Duration> uptime;
  std::optional<WallTime> wall;
};

/// Decides, commits, then acts. One thread calls `turn`; in flowd, that is `run_engine_loop`.
class Engine {
 public:
  /// How much one run, operation or event may do before the next has its turn, in the units of
  /// Database::work_done: a millisecond or two.
  static constexpr std::int64_t kUsualSlice = 256;

  enum class Storage : std::uint8_t {
    kHome,
    kMemory,  ///< No file is read or made, and the home is only a name that steps are told.
  };

  /// Opens the database, and takes over what an earlier daemon left.
  Engine(const Home& home, std::int64_t workers, const Clock& clock, Executor& executor,
         std::int64_t slice = kUsualSlice, Storage storage = Storage::kHome);

  /// Before the first turn.
  void add(Extension& extension) { state_.extensions.push_back(&extension); }

  // Safe from any thread.

  void post(Operation operation);
  /// Applies the operation, and gives its result once that is on disk. What it
  /// throws is thrown here and undoes its writes; a storage fault is an Error (503).
  template <OperationData Apply>
  auto submit(const Apply& apply);

  Attendance& attendance() { return attendance_; }
  Leases& leases() { return leases_; }
  [[nodiscard]] const std::string& home() const { return state_.home; }
  Catalog& catalog() { return catalog_; }
  Changes& changes() { return changes_; }
  [[nodiscard]] const Vault& vault() const { return vault_; }

  // For the engine's thread.

  /// Applies, in one transaction, the executor's events, what is due and the posted operations: a
  /// few slices' worth of each. Where more is left, the next alarm is now.
  void turn();
  /// Call `turn` when either is readable, or an alarm's time has come.
  [[nodiscard]] int operation_fd() const { return posted_waker_.fd(); }
  [[nodiscard]] int executor_fd() const { return state_.executor.event_fd(); }
  [[nodiscard]] Alarms alarms() const;
  /// Only for reading, between commits.
  Database& database() { return db_; }

 private:
  struct Answer {
    Operation operation;
    std::exception_ptr error;
  };

  void submit_and_wait(std::function<void(Transaction&)> work);
  void take_work();
  [[nodiscard]] bool has_work_due() const;
  void commit_batch();
  void commit_changes();
  void apply_events();
  void find_due_runs();
  void give_slices(std::int64_t until);
  void run_due_extensions();
  void apply_operations();
  void give_out_workers();
  [[nodiscard]] std::int64_t end_of_share() const;
  void apply_own(const std::function<void(Transaction&)>& work, std::int64_t slices = 1);
  void apply_in_savepoint(const std::function<void(Transaction&)>& work, std::int64_t slices = 1);
  void apply_operation(Operation operation);
  void serve_waiters();
  void serve_line(const WaitingLine& line);
  [[nodiscard]] bool may_serve_a_line() const;
  void plan_next_turn();
  void undo_batch(const StorageError& error);
  void refuse_batch(const StorageError& error);
  void perform_effects();

  Vault vault_;
  Database db_;
  Reserve reserve_;
  Catalog catalog_;
  Changes changes_;
  EngineTime time_;
  LineAlarms lines_;
  Attendance attendance_{time_.now().instant};
  Leases leases_;
  EngineState state_;
  Workers workers_;
  std::int64_t slice_;
  std::int64_t slices_in_share_ = 1;
  std::int64_t slow_commits_ = 0;         ///< In a row.
  std::optional<Instant> checkpoint_at_;  ///< The first turn from then on ends with one.
  Rotation rotation_;
  std::optional<Instant> timers_seen_until_;  ///< Nothing where `rotation_` is yet to be built.

  std::mutex posted_mutex_;
  std::deque<Operation> posted_;

  Waker posted_waker_;

  // The batch. Events stay until a commit has taken them in.
  Moment now_;  ///< Read once, so that nobody gains by coming later in it.
  std::deque<ExecutorEvent> events_;
  std::size_t events_applied_ = 0;
  bool workers_left_ = false;
  std::int64_t work_on_lines_ = 0;
  std::deque<Operation> operations_;
  std::vector<Answer> answers_;
  Effects effects_;

  std::optional<Instant> next_timer_ = Instant{};
  std::optional<WallTime> next_extension_ = WallTime{};
  std::optional<Instant> resting_until_;  ///< After a fault, so that it is not tried in a spin.
};

template <OperationData Apply>
auto Engine::submit(const Apply& apply) {
  using Result = std::invoke_result_t<const Apply&, Transaction&>;
  if constexpr (std::is_void_v<Result>) {
    submit_and_wait(std::ref(apply));
  } else {
    std::optional<Result> result;
    submit_and_wait([&](Transaction& tx) { result.emplace(apply(tx)); });
    return std::move(result).value();
  }
}

/// Turns the engine on the system's clocks, sleeping whenever it has nothing to do, until `stop_fd`
/// is readable. Operations still waiting then get no answer: end the process.
void run_engine_loop(Engine& engine, int stop_fd);

}  // namespace flow
