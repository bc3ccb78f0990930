#pragma once

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>

#include <memory>

#include "daemon/api/run_lookup.hpp"
#include "daemon/api/whole_run.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/flows/storing.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/directive.hpp"
#include "shared/protocol/flows.hpp"
#include "tests/support/fakes.hpp"

namespace flow::test {

/// The real engine on real SQLite, with the clock and the executor in the test's hands.
class EngineRig {
 public:
  FakeClock clock;
  FakeExecutor executor{clock};
  std::vector<Extension*> extensions;  ///< Given to the engine at each `restart`.
  std::int64_t workers = 256;
  std::int64_t slice = Engine::kUsualSlice;
  std::string org = "default";  ///< Of whatever the test does next.

  EngineRig() { restart(); }
  EngineRig(const EngineRig&) = delete;
  EngineRig& operator=(const EngineRig&) = delete;
  ~EngineRig() {
    engine_.reset();
    std::error_code ignored;
    std::filesystem::remove_all(home_.path(), ignored);
  }

  Engine& engine() { return *engine_; }
  [[nodiscard]] const Home& home() const { return home_; }

  /// As after a crash: only the database and the executor's attempts remain.
  void restart() {
    engine_.reset();
    engine_ = std::make_unique<Engine>(home_, workers, clock, executor, slice);
    for (Extension* extension : extensions) engine_->add(*extension);
    settle();
  }

  void reboot(Duration off) {
    clock.wall_time += off;
    clock.up = std::chrono::minutes(1);
    clock.boot += "+";
    executor.running.clear();
    restart();
  }

  /// Turns the engine until it has nothing to do at the present time.
  void settle() {
    do {
      engine_->turn();
    } while (!executor.events.empty() || time_to_alarm() <= Duration::zero());
  }

  /// Lets time pass, stopping at each alarm and deadline as the real loop would.
  void advance(Duration time) {
    for (const Duration end = clock.up + time; clock.up < end;) {
      clock.pass(std::min({end - clock.up, time_to_alarm(), executor.next_deadline() - clock.up}));
      executor.enforce_deadlines();
      settle();
    }
  }

  /// Runs `work(Transaction&)` as a command, and gives its result or throws its error.
  template <typename Work>
  auto commit(Work work) {
    using Result = std::invoke_result_t<Work&, Transaction&>;
    if constexpr (std::is_void_v<Result>) {
      carry_out(work);
    } else {
      std::optional<Result> result;
      carry_out([&](Transaction& tx) { result.emplace(work(tx)); });
      return std::move(result).value();
    }
  }

  /// A flow without a `name` is called "flow".
  std::vector<ParsedFile> files(const std::string& text) {
    ParsedFile file = engine_->catalog().parse(text, "/flows/flow.yaml");
    file.path = "/flows/" + file.flow->name + ".yaml";
    return {file};
  }

  Json apply(const std::string& text) {
    return commit([&](Transaction& tx) { return apply_files(tx, org, files(text), {}, true); });
  }

  /// What `flowctl run` does with a file's text, or with a name where the text is one word.
  RunId create(Transaction& tx, const std::string& flow, RunRequest request = {}) {
    request.org = org;
    request.trigger = "cli";
    request.target = !flow.contains(' ') ? find_target(tx.db, find_flow(tx.db, {org, flow}))
                                         : store_files(tx, org, files(flow), request.caller);
    request.follows_current = !flow.contains(' ');
    return create_run(tx, request).id;
  }

  RunId start(const std::string& flow, const RunRequest& request = {}) {
    return commit([&](Transaction& tx) { return create(tx, flow, request); });
  }

  static RunRequest with_input(const Json& input) { return {.input = input}; }

  /// The error that starting it gives; null if it starts.
  Json refusal(const std::string& flow, const RunRequest& request = {}) {
    try {
      start(flow, request);
      return nullptr;
    } catch (const Error& error) {
      return error.to_json()["error"];
    }
  }

  Json show(const RunId& run) {
    return commit([&](Transaction& tx) {
      return Json(whole_run(tx.db, engine_->catalog(), find_run_named(tx.db, org, run.text),
                            nullptr, [&](const auto& read) { read(tx.db); }));
    });
  }

  std::string status(const RunId& run) { return show(run)["status"]; }

  /// The latest step of that name.
  Json step(const RunId& run, const std::string& name) {
    const Json shown = show(run);
    Json found;
    for (const Json& entry : shown["steps"]) {
      if (entry["name"] == name) found = entry;
    }
    REQUIRE_MESSAGE(!found.is_null(), "no step ", name);
    return found;
  }

  void cancel(const RunId& run) {
    commit([&](Transaction& tx) {
      request_cancel(tx, tx.run(find_run_named(tx.db, org, run.text).key));
    });
  }

  SignalOutcome signal(const std::string& name, const std::string& correlation,
                       Json payload = Json::object(), std::optional<std::string> id = {}) {
    const Signal sent{org, name, correlation, std::make_shared<const Json>(std::move(payload)),
                      std::move(id)};
    return commit([&](Transaction& tx) { return send_signal(tx, sent); });
  }

  void decide(const RunId& run, bool approved) {
    commit([&](Transaction& tx) {
      decide_approval(tx, find_run_named(tx.db, org, run.text), {approved, "tester", "why"});
    });
  }

  static std::string variable(const AttemptSpec& spec, std::string_view name) {
    return std::string(Caller{.environment = spec.environment}.variable(name).value_or("(unset)"));
  }

  /// The steps whose commands run now, oldest first, with spaces between.
  std::string running() {
    std::string names;
    for (const AttemptSpec& spec : executor.started) {
      if (executor.running.contains(spec.id)) names += ' ' + variable(spec, "FLOW_STEP");
    }
    return names.erase(0, 1);
  }

  /// The oldest running command of that step; of any step for no name.
  AttemptSpec command(const std::string& step = "") {
    for (const AttemptSpec& spec : executor.started) {
      const bool named = step.empty() || variable(spec, "FLOW_STEP") == step;
      if (named && executor.running.contains(spec.id)) return spec;
    }
    throw std::logic_error("No command runs for '" + step + "', only: " + running());
  }

  /// By default it exits 0 with no output.
  void end(const std::string& step = "", AttemptResult result = {}) {
    executor.end(command(step).id, std::move(result));
    settle();
  }

  void direct(const std::string& step, const Directive& directive) {
    end(step, {.directive = directive.encode()});
  }

 private:
  static Home make_home() {
    std::string path = std::filesystem::temp_directory_path() / "flow-engine-XXXXXX";
    REQUIRE(::mkdtemp(path.data()) != nullptr);
    return Home(path);
  }

  void carry_out(const std::function<void(Transaction&)>& work) {
    std::exception_ptr error;
    engine_->post({work, [&](std::exception_ptr thrown) { error = std::move(thrown); }});
    settle();
    if (error) std::rethrow_exception(error);
  }

  Duration time_to_alarm() {
    const Alarms alarms = engine_->alarms();
    return std::min(alarms.uptime ? *alarms.uptime - clock.up : Duration::max(),
                    alarms.wall ? *alarms.wall - clock.wall_time : Duration::max());
  }

  Home home_ = make_home();
  std::unique_ptr<Engine> engine_;
};

}  // namespace flow::test
