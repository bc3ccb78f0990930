#include <fmt/format.h>

#include <memory>

#include "daemon/api/flow_body.hpp"
#include "daemon/api/services.hpp"
#include "daemon/api/start_plan.hpp"
#include "daemon/api/step_planner.hpp"
#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_options.hpp"
#include "daemon/http/message.hpp"
#include "daemon/store/waiters.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

/// Thrown to undo a transaction that was only a question.
struct OnlyAsked : std::exception {};

/// Keeps the extensions from counting a refusal that nobody has met.
class WithoutExtensions {
 public:
  explicit WithoutExtensions(EngineState& state)
      : state_(state), extensions_(std::exchange(state.extensions, {})) {}
  WithoutExtensions(const WithoutExtensions&) = delete;
  WithoutExtensions& operator=(const WithoutExtensions&) = delete;
  ~WithoutExtensions() { state_.extensions = std::move(extensions_); }

 private:
  EngineState& state_;
  std::vector<Extension*> extensions_;
};

/// By really asking, so that the answer is that of the one gate.
void ask_for_admission(Transaction& tx, const RunRequest& run, RunPlan& plan) try {
  const WithoutExtensions unobserved(tx.state);
  const CreatedRun created = create_run(tx, run);
  plan.admission = created.joined ? "joins" : created.queued ? "waits" : "admitted";
  if (created.joined) plan.reason = "The idempotency key belongs to run " + created.id.text;
  if (created.joined) return;
  if (created.queued) {
    plan.reason = reason_to_wait(tx, store::find_waiter(tx.db, created.key).value()).message;
  }
  for (std::string_view rest = tx.run(created.key).notices; !rest.empty();) {
    plan.notices.emplace_back(take_until(rest, '\n'));
  }
} catch (const Error& error) {
  if (error.kind() != ErrorKind::kRefused) throw;
  plan.admission = "refused";
  plan.reason = error.what();
}

PlanSubject subject_of_plan(Transaction& tx, const RunRequest& run) {
  const Source source = Source::decode(run.target.source);
  Catalog& catalog = tx.state.catalog;
  PlanSubject subject{.flow = catalog.load(tx.db, run.target.version.key),
                      .path = source.path,
                      .caller = run.caller.value_or(Caller{}),
                      .secrets = run.masks,
                      .no_retry = run.no_retry};
  subject.options = run.options;
  fit_options(tx, run.target, subject.options);
  if (run.caller) apply_dotenv(tx, run.target, source, subject.caller);
  for (const auto& [address, version] : source.children) {
    subject.children[address] = catalog.load(tx.db, version);
  }
  return subject;
}

/// Fills in the last two, and then undoes whatever it stored.
struct AskOnly {
  const Request& request;
  const StartPlan& start;
  RunPlan& plan;
  PlanSubject& subject;

  void operator()(Transaction& tx) const {
    const RunRequest run = aimed_request(tx, request, start);
    plan.flow = flow_name_for(run.target.flow, run.org);
    ask_for_admission(tx, run, plan);
    subject = subject_of_plan(tx, run);
    throw OnlyAsked();
  }
};

}  // namespace

Response reply_with_plan(Services& services, const Request& request, StartPlan start) {
  RunPlan plan;
  PlanSubject subject;
  const auto ask = AskOnly{request, start, plan, subject};
  try {
    with_dotenv_files(start.run.caller, [&] { services.engine.submit(ask); });
  } catch (const OnlyAsked&) {
    const RunRequest& run = start.run;
    subject.input =
        resolve_input(*subject.flow, run.input, run.input_text ? *run.input_text : Json::object(),
                      run.unknown_inputs);
  }
  plan_steps(subject, plan);
  return {.body = to_raw_json(plan).json};
}

}  // namespace flow
