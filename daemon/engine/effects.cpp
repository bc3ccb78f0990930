#include "daemon/engine/effects.hpp"

#include "daemon/base/log.hpp"
#include "daemon/engine/extension.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/executors/executor.hpp"
#include "daemon/store/database.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

struct Performer {
  EngineState& state;

  void operator()(effect::StartAttempt& start) const {
    state.executor.start(std::move(start.spec));
  }

  void operator()(const effect::WatchHost& watch) const {
    state.executor.watch_host(watch.host, watch.run);
  }

  void operator()(const effect::CancelAttempt& cancel) const {
    if (!state.leases.cancel(cancel.id, cancel.force))
      state.executor.cancel(cancel.id, cancel.force);
  }

  void operator()(const effect::ForgetAttempt& forget) const {
    if (!state.leases.forget(forget.id)) state.executor.forget(forget.id);
  }

  void operator()(effect::GrantLease& grant) const { state.leases.grant(std::move(grant.lease)); }

  void operator()(const effect::CloseSandbox& close) const {
    close.occupied ? state.executor.release(close.id) : state.executor.discard(close.id);
  }

  void operator()(const effect::Log& line) const { log_event(line.event, line.fields.parse()); }

  void operator()(const effect::ReportEnd& end) const {
    if (is_set(end.run.host)) state.executor.dismiss_host(end.run.host);
    log_event("run_finished", {{"run_id", end.run.id.text},
                               {"org", end.run.org},
                               {"flow", end.run.flow_name},
                               {"status", name_of(end.run.status)}});
    for (Extension* extension : state.extensions) extension->end_committed(end.run);
  }

  void operator()(const effect::Checkpoint& /*checkpoint*/) const {
    try {
      state.db.checkpoint();
    } catch (const StorageError& error) {
      log_event("storage_error", {{"message", error.what()}});
    }
  }
};

}  // namespace

void perform(EngineState& state, std::vector<Effect> actions) {
  // Forgetting an attempt deletes files, which must not delay the start of the next.
  for (const bool forgetting : {false, true}) {
    for (Effect& action : actions) {
      if (std::holds_alternative<effect::ForgetAttempt>(action) == forgetting) {
        std::visit(Performer{state}, action);
      }
    }
  }
}

}  // namespace flow
