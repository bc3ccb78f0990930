#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shared/base/json_fwd.hpp"
#include "shared/base/time.hpp"

// A checked flow. Text and data still hold their ${{ }} references: see reference.hpp.
namespace flow {

/// Immutable JSON; a null pointer means that the key was left out.
using Data = std::shared_ptr<const Json>;
using Variables = std::map<std::string, std::string>;

/// What becomes of a request that does not fit.
enum class OnLimit : std::uint8_t { kRefuse, kQueue, kLatest, kCancelOlder };

/// Zero means no limit.
struct RunLimits {
  std::int64_t max_concurrent_runs = 0;
  std::int64_t max_runs_per_window = 0;
  Duration window = std::chrono::hours(1);
  Duration cooldown{};
  std::string key;
  OnLimit on_limit = OnLimit::kRefuse;

  [[nodiscard]] bool any() const {
    return max_concurrent_runs > 0 || max_runs_per_window > 0 || cooldown > Duration::zero();
  }
};

/// As written: what a step leaves out comes from the flow, then from the defaults.
struct RetrySettings {
  std::optional<std::int64_t> attempts;
  std::optional<std::vector<Duration>> backoff;  ///< Never an empty list.
};

enum class ExecutorKind : std::uint8_t {
  kLocal,
  kSlurm,
  kCaller,  ///< An attached `exec`. No flow can name it.
};

struct Resources {
  std::optional<std::int64_t> cpus;
  std::optional<std::string> memory;
  std::optional<std::string> gpus;
  std::optional<std::string> partition;
  std::optional<std::string> account;
};

enum class InputType : std::uint8_t { kString, kInteger, kNumber, kBoolean, kArray, kObject };

struct Input {
  InputType type = InputType::kString;
  bool required = false;
  bool secret = false;  ///< Its value is masked like a secret's.
  std::string description;
  Data default_value;
  Data allowed;  ///< `enum`
};

/// By name. Where none are declared, any object is taken.
using DeclaredInputs = std::optional<std::map<std::string, Input>>;

struct Step;

struct RunAction {
  std::string script;                  ///< The string form, which holds no references.
  std::vector<std::string> arguments;  ///< The list form; empty for the string form.
  std::optional<std::string> ready;    ///< Only a `service` has it: the test that it is up.
};

struct ParallelAction {
  std::vector<Step> steps;
  std::int64_t max_parallel = 0;  ///< Zero means all at once.
  bool fail_fast = false;
  bool keep_going = false;
};

struct ChildAction {
  std::string file;  ///< As written, relative to the flow's file; empty where `name` is set.
  std::string name;  ///< NAME or shared/NAME
  std::optional<std::int64_t> version;
  Data input;
};

struct ApprovalAction {
  std::string message;
  DeclaredInputs inputs;
  Duration timeout{};  ///< Zero means none.
};

struct PauseAction {
  std::string signal;
  std::optional<std::string> correlation;
  DeclaredInputs inputs;  ///< Of the payload.
  Duration timeout{};     ///< Zero means none.
};

struct SleepAction {
  Duration length{};
};

using Action =
    std::variant<RunAction, ParallelAction, ChildAction, ApprovalAction, PauseAction, SleepAction>;

/// Also a `matrix`, as the list of its cells.
struct ForEach {
  Data items;                     ///< A list, or a string that is one reference.
  std::int64_t max_parallel = 0;  ///< Zero means the core count.
  bool fail_fast = false;
  bool keep_going = false;
};

/// What one ${{ steps.NAME.output }} refers to.
struct OutputPart {
  std::size_t step = 0;  ///< In Flow::all_steps.
  std::vector<std::string> path;
};

struct Step {
  std::string name;  ///< Unique in the flow.
  Action action;
  std::optional<std::string> condition;  ///< `if`, which with `for_each` is asked for each item.
  std::optional<ForEach> for_each;
  bool continue_on_error = false;
  std::vector<std::string> next;
  std::vector<std::string> sources;  ///< Globs, here and in the next.
  std::vector<std::string> generates;

  // A step inside `parallel` inherits these from the steps around it, then from the flow.
  Variables env;
  std::optional<std::string> cwd;
  std::optional<std::string> shell;
  std::optional<bool> keep_processes;
  std::optional<bool> interactive;
  std::optional<std::string> pool;
  Data stdin_data;
  std::optional<Duration> timeout;  ///< Zero means none.
  RetrySettings retry;
  std::optional<ExecutorKind> executor;
  Resources resources;

  // Its place in the flow, filled in by the loader.
  std::size_t index = 0;               ///< In Flow::all_steps.
  std::size_t position = 0;            ///< Among its siblings.
  const Step* group = nullptr;         ///< The `parallel` step around it.
  bool in_finally = false;             ///< Also true inside a group in `finally`.
  std::vector<std::size_t> needs;      ///< Positions of siblings, each once.
  std::vector<std::size_t> needed_by;  ///< The inverse of `needs`.
  std::vector<OutputPart> reads;       ///< Of other steps' outputs.
  bool is_need = false;                ///< It runs a flow that this flow needs.
};

/// Steps point at each other, so a Flow is shared and never copied.
struct Flow {
  Flow() = default;
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;

  std::string name;
  std::string project;  ///< As stated; empty where the file's place decides.
  std::string description;
  DeclaredInputs inputs;
  RunLimits run_limits;
  Duration expect_success{};              ///< Zero means that none is expected.
  std::optional<std::int64_t> keep_days;  ///< Zero keeps its history for ever.
  std::optional<Duration> step_timeout;   ///< Zero means none, here and in the next two.
  Duration sandbox_lifetime = std::chrono::hours(4);
  std::int64_t max_log_bytes = std::int64_t{4} << 30;
  Duration kill_grace = std::chrono::seconds(10);
  RetrySettings retry;
  std::vector<std::string> secrets;
  std::vector<std::string> dotenv;  ///< Paths, from the flow's file.
  Variables env;
  std::optional<std::string> cwd;
  std::optional<std::string> shell;
  std::optional<ExecutorKind> executor;
  Resources resources;
  std::vector<Step> steps;
  std::vector<Step> finally;
  Data output;
  Data triggers;  ///< A list of objects in the form of shared/flow/trigger.hpp, each with a name.

  /// Where it seems to count on the scratch folder across a wait, a sentence that says so.
  std::string scratch_notice;

  /// `definition_json`: equal for equal definitions however they were spelt, and loads again.
  std::string canonical;

  std::vector<const Step*> all_steps;  ///< Depth first: `steps`, then `finally`.
  std::map<std::string, const Step*, std::less<>> steps_by_name;
  std::set<std::string> pools;  ///< Those that its steps name.
};

using FlowPtr = std::shared_ptr<const Flow>;

/// A flow's `needs` become its first step: a group of this name, with a child run for each flow
/// that it needs, directly or through others.
inline constexpr std::string_view kNeedsStep = "needs";

inline constexpr std::size_t kMaxForEachItems = 100'000;

}  // namespace flow
