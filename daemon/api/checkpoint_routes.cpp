#include <fmt/format.h>

#include <functional>

#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/services.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/workers.hpp"
#include "daemon/http/router.hpp"
#include "daemon/store/checkpoints.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/supervisor/masker.hpp"

// `flowctl once` runs the command and keeps other callers out. These routes only remember.

namespace flow {
namespace {

constexpr Duration kUsualCheckpointLifetime = std::chrono::days(7);

/// Who shares a key inside a step: one turn of it, for one item, in a run and its retries.
Json step_scope(Database& db, const AttemptRecord& attempt, CheckpointRecord& checkpoint) {
  const StepRecord step = store::get_step(db, attempt.step);
  const RunRecord run = store::get_run(db, step.run);
  checkpoint.run = run.key;
  checkpoint.first_run = first_of_retries(db, run);
  checkpoint.shown.step = step.name;
  Json scope = Json::array({checkpoint.first_run->text, step.name});
  for (StepKey key = step.key; is_set(key);) {
    const StepRecord level = store::get_step(db, key);
    scope.push_back(Json::array({level.visit, level.item.shown}));
    key = level.parent;
  }
  return scope;
}

/// Fills in all that the request's key, command and place decide.
CheckpointRecord address_checkpoint(Services& services, const Request& request) {
  const std::string& key = request.parameter("key");
  if (key.size() > kMaxCheckpointKeyBytes) {
    throw invalid(fmt::format("A checkpoint's key has at most {} bytes", kMaxCheckpointKeyBytes));
  }
  CheckpointRecord checkpoint;
  Json scope;
  if (const std::string_view id = request.local_attempt(); !id.empty()) {
    services.readers.read([&](Database& db) {
      if (const auto attempt = find_attempt_named(db, id))
        scope = step_scope(db, *attempt, checkpoint);
    });
  }
  if (scope.is_null()) {
    if (request.query("folder").value_or("").empty()) {
      throw invalid(
          "Outside a step, a checkpoint needs `folder`: does the current one still exist?");
    }
    scope = to_hex(caller_place(request).value().checkout);
  }
  const Vault& vault = services.engine.vault();
  checkpoint.id = {vault.fingerprint(dump_json(Json::array({request.org, scope, to_hex(key)})))};
  checkpoint.command = {vault.fingerprint(request.query("command").value_or(""))};
  return checkpoint;
}

std::optional<Duration> stated_checkpoint_lifetime(const Request& request) {
  return request.query("for").transform(parse_duration);
}

/// A caller's own `for` also bounds how old a success it takes.
bool has_lapsed(const CheckpointRecord& stored, const Request& request) {
  if (!stored.expires) return false;
  const auto lifetime = stated_checkpoint_lifetime(request);
  return std::min(*stored.expires,
                  lifetime ? stored.shown.created_at + *lifetime : WallTime::max()) <= wall_now();
}

Response show_checkpoint(Services& services, const Request& request) {
  const CheckpointRecord asked = address_checkpoint(services, request);
  CheckpointState state{.id = to_hex(asked.id.bytes)};
  const auto stored =
      services.readers.read([&](Database& db) { return store::find_checkpoint(db, asked.id); });
  if (stored && !has_lapsed(*stored, request)) {
    if (stored->command != asked.command) {
      throw Error(ErrorKind::kConflict, "checkpoint_conflict",
                  fmt::format("The checkpoint '{}' was stored at {} by another command: give this "
                              "one a key of its own, or drop that with `flowctl once --forget KEY`",
                              request.parameter("key"), format_time(stored->shown.created_at)));
    }
    state.stdout_base64 = to_base64(services.engine.vault().open(stored->sealed_stdout));
  }
  return {.body = to_raw_json(state).json};
}

struct KeepCheckpoint {
  const Request& request;
  const CheckpointRecord& made;
  Duration lifetime;

  void operator()(Transaction& tx) const {
    CheckpointRecord checkpoint = made;
    checkpoint.shown.created_at = tx.now.wall;
    if (checkpoint.run) {
      checkpoint.shown.key = Masker(callers_secrets(tx, request)).mask(request.parameter("key"));
    } else {
      checkpoint.expires = tx.now.wall + lifetime;
    }
    store::put_checkpoint(tx.db, checkpoint);
    store::delete_expired_checkpoint(tx.db, tx.now.wall);
  }
};

Response keep_checkpoint(Services& services, const Request& request) {
  CheckpointRecord checkpoint = address_checkpoint(services, request);
  checkpoint.sealed_stdout = services.engine.vault().seal(request.body);
  checkpoint.shown.stdout_bytes = std::ssize(request.body);
  const Duration lifetime = stated_checkpoint_lifetime(request).value_or(kUsualCheckpointLifetime);
  // Even if the caller has gone: its command has succeeded.
  services.engine.submit(KeepCheckpoint{request, checkpoint, lifetime});
  return Response::json({{"stored", true}});
}

struct ForgetCheckpoint {
  Blob id;

  Json operator()(Transaction& tx) const {
    return Json(ForgottenCheckpoint{store::delete_checkpoint(tx.db, id)});
  }
};

Response forget_checkpoint(Services& services, const Request& request) {
  const Blob id = address_checkpoint(services, request).id;
  return Response::json(write_once(services, request, ForgetCheckpoint{id}));
}

}  // namespace

void add_checkpoint_routes(Router& router, Services& services) {
  const auto add = [&](const char* method, auto handler) {
    router.add({.method = method,
                .pattern = "/v1/checkpoints/{key}",
                .handler = services.bind(handler),
                .max_body = kMaxCheckpointOutputBytes,
                .socket_only = true});
  };
  add("GET", show_checkpoint);
  add("PUT", keep_checkpoint);
  add("DELETE", forget_checkpoint);
}

}  // namespace flow
