#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <functional>

#include "daemon/api/routes.hpp"
#include "daemon/api/run_stream.hpp"
#include "daemon/api/start_plan.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/executor_events.hpp"
#include "daemon/engine/steps/command.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/exec_definition.hpp"
#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/spool.hpp"

// The routes of a runner: a flowctl on another machine, which runs the command itself.
namespace flow {
namespace {

static_assert(kEndingNames.size() == static_cast<std::size_t>(Ending::kLost) + 1);

constexpr std::size_t kLongestRunnerText = 1024;
constexpr std::size_t kMaxLeaseBodyBytes = std::size_t{16} << 10;
/// A runner's folder means nothing here, so all runners' calls are of one file.
constexpr const char* kRunnersFile = "/flowctl-exec";

std::string runner_text(const Json& body, const char* key) {
  std::string text = required_string(body, key);
  if (text.empty() || text.size() > kLongestRunnerText || text.contains('\0'))
    throw invalid(fmt::format("'{}' must be text of 1 to {} bytes", key, kLongestRunnerText));
  return text;
}

std::string holder_of(const Json& body) { return to_hex(digest(runner_text(body, "holder"))); }

RunnerRecord read_runner(const Json& body) {
  const Json& asked = member(body, "lease_seconds");
  const Duration length =
      asked.is_null() ? LeaseTerms::kUsual : parse_duration(json_as_text(asked));
  if (length < LeaseTerms::kShortest || length > LeaseTerms::kLongest) {
    throw invalid(fmt::format("A lease lasts from {} to {}", format_duration(LeaseTerms::kShortest),
                              format_duration(LeaseTerms::kLongest)));
  }
  return {runner_text(body, "host"), holder_of(body), length.count()};
}

/// A runner that has lost its connection asks again, and names the run that it was given.
std::optional<RunKey> run_to_resume(Services& services, const Request& request,
                                    const RunnerRecord& runner) {
  const auto id = request.query("run");
  if (!id) return std::nullopt;
  const auto run =
      services.readers.read([&](Database& db) { return store::find_run(db, RunId{*id}); });
  if (!run) throw not_found("The run no longer exists: it has been pruned");
  if (run->org != request.org || run->runner.holder != runner.holder) return std::nullopt;
  return run->key;
}

Response start_leased_run(Services& services, const Request& request) {
  const Json body = request.json_with({"name", "program", "arguments_digest", "host", "holder",
                                       "lease_seconds", "exec_limits", "pool", "retry",
                                       "timeout_seconds", "idempotency_key", "wait_for_slot"});
  const RunnerRecord runner = read_runner(body);
  if (const auto run = run_to_resume(services, request, runner)) {
    request.will_wait();
    return stream_events(request, [&services, &request, key = *run](Sink& sink) {
      stream_run(services, request, key, sink);
    });
  }
  StartPlan plan = read_start_plan(services, request, body);
  const std::string program = runner_text(body, "program");
  plan.run.trigger = "cli";
  plan.run.runner = runner;
  plan.run.asked_by = "on " + runner.host;
  plan.run.input = Json{{"command", {program}}};
  plan.run.caller =
      Caller{.command = {program, member_text(body, "arguments_digest")}, .needs_host = true};
  Json definition = exec_definition(body);
  definition["max_log_bytes"] = kMaxLeasedLogBytes;
  plan.files = {services.engine.catalog().parse(dump_json(definition), kRunnersFile)};
  aim_at_exec(plan, body);
  return start_and_reply(services, request, std::move(plan));
}

Error lease_lost(const Request& request) {
  return {
      ErrorKind::kNotFound, kLeaseLostCode,
      fmt::format("The lease {} has ended, or is another runner's", request.parameter("lease"))};
}

AttemptId named_lease(const Request& request) {
  return AttemptId::parse(request.parameter("lease")).value_or(AttemptId{});
}

AttemptId held_lease(Services& services, const Request& request, const Json& body) {
  AttemptId id = named_lease(request);
  if (!services.engine.leases().is_held_by(id, request.org, holder_of(body)))
    throw lease_lost(request);
  return id;
}

Response renew_lease(Services& services, const Request& request) {
  const Json body = request.json_with({"holder"});
  const auto renewal =
      services.engine.leases().renew(named_lease(request), request.org, holder_of(body));
  if (!renewal) throw lease_lost(request);
  return Response::json(*renewal);
}

/// Writing at a stated place makes a resend harmless.
void write_leased_log(const std::string& path, std::int64_t offset, const std::string& bytes) try {
  const Fd file = open_file(path, O_WRONLY | O_CREAT);
  const off_t stored = std::max<off_t>(::lseek(file.get(), 0, SEEK_END) - off_t{kLogStart}, 0);
  if (offset < 0 || offset > stored)
    throw invalid(fmt::format("'offset' must be from 0 to {}, where the log ends", stored));
  // Each record has a head, so the log is larger than the output.
  if (offset > 2 * kMaxLeasedLogBytes) throw too_large("The log has reached its largest size");
  ::lseek(file.get(), off_t{kLogStart} + offset, SEEK_SET);
  write_all(file.get(), bytes);
} catch (const std::system_error& error) {
  throw unavailable("flowd cannot store the log: " + error.code().message());
}

struct NoteLogGrowth {
  AttemptId id;

  void operator()(Transaction& tx) const { handle_executor_event(tx, OutputAvailable{id}); }
};

Response append_leased_log(Services& services, const Request& request) {
  const Json body = request.json_with({"holder", "offset", "bytes"});
  const AttemptId id = held_lease(services, request, body);
  const auto bytes = from_base64(required_string(body, "bytes"));
  if (!bytes) throw invalid("'bytes' must be in base64");
  write_leased_log(Spool(services.home.path()).log(id.text()),
                   optional_integer(body, "offset").value_or(0), *bytes);
  services.engine.post({NoteLogGrowth{id}});
  return Response::json(Json::object());
}

AttemptResult read_leased_result(const Json& body) {
  const auto ending = enum_named<Ending>(kEndingNames, required_string(body, "ending"));
  const std::int64_t code = optional_integer(body, "code").value_or(0);
  if (!ending || code < 0 || code > UCHAR_MAX)
    throw invalid("'ending' or 'code' is not a possible result of a command");
  return {.ending = *ending,
          .code = static_cast<int>(code),
          .detail = member_text(body, "detail"),
          .interrupted = optional_flag(body, "interrupted")};
}

struct EndLease {
  Services& services;
  const Request& request;
  const Json& body;
  AttemptResult result;
  bool last;

  Json operator()(Transaction& tx) const {
    end_leased_attempt(tx, {held_lease(services, request, body), result}, last);
    return Json::object();
  }
};

Response end_lease(Services& services, const Request& request) {
  const Json body =
      request.json_with({"holder", "ending", "code", "detail", "interrupted", "last"});
  const AttemptResult result = read_leased_result(body);
  const bool last = optional_flag(body, "last");
  return Response::json(
      write_once(services, request, EndLease{services, request, body, result, last}));
}

Response list_leases(Services& services, const Request& request) {
  const std::vector<Leases::State> states = services.engine.leases().list(request.org);
  const WallTime now = wall_now();
  return Response::json(services.readers.read([&](Database& db) {
    LeaseList list;
    for (const auto& [lease, since_renewal, left] : states) {
      const auto run = store::find_run(db, lease.attempt.run);
      const auto attempt = store::find_attempt(db, lease.attempt);
      if (!run || !attempt) continue;
      list.leases.push_back(
          {.id = lease.attempt.text(),
           .run_id = run->id.text,
           .flow = run->flow_name,
           .host = run->runner.host,
           .fence = lease.fence,
           .lease_seconds = std::chrono::duration<double>(lease.terms.length).count(),
           .granted_at = attempt->started_at,
           .renewed_at = since_renewal.transform([&](Duration ago) { return now - ago; }),
           .expires_at = now + left});
    }
    std::ranges::sort(list.leases, {}, &LeaseView::fence);
    return list;
  }));
}

}  // namespace

void add_lease_routes(Router& router, Services& services) {
  const auto post = [&](const char* path, auto handler, std::size_t most = kMaxLeaseBodyBytes) {
    router.add({"POST", path, Access::kRun, services.bind(handler), most});
  };
  router.add("GET", "/v1/leases", Access::kRead, services.bind(list_leases));
  post("/v1/leases", start_leased_run);
  post("/v1/leases/{lease}/renew", renew_lease);
  post("/v1/leases/{lease}/log", append_leased_log, 2 * kLeasedLogPieceBytes);
  post("/v1/leases/{lease}/end", end_lease);
}

}  // namespace flow
