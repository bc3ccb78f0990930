#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "daemon/api/await.hpp"
#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/run_lookup.hpp"
#include "daemon/api/run_stream.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/slot_wait.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/events.hpp"

namespace flow {
namespace {

/// A busy organization's changes are sent together, at most this often.
constexpr Duration kPauseBetweenChanges = std::chrono::milliseconds(100);
/// A page of runs ends early once their inputs and outputs are this large.
constexpr std::size_t kRunPageBytes = std::size_t{4} << 20U;

std::vector<RunStatus> read_statuses(const std::string& names) {
  std::vector<RunStatus> statuses;
  for (const auto name : absl::StrSplit(names, ',', absl::SkipEmpty())) {
    const auto status = run_status_named(absl::AsciiStrToUpper(name));
    if (!status) {
      throw invalid(
          fmt::format("No status '{}': use PENDING, RUNNING, PAUSED, WAITING_APPROVAL, "
                      "SUCCEEDED, FAILED or CANCELLED",
                      std::string(name)));
    }
    statuses.push_back(*status);
  }
  return statuses;
}

RunFilter read_run_filter(Database& db, const Request& request) {
  RunFilter filter{.org = request.org,
                   .statuses = read_statuses(request.query("status").value_or("")),
                   .limit = page_size(request)};
  if (const auto name = request.query("flow")) {
    filter.flow =
        find_flow_or_deleted(db, requested_flow_name(request, *name)).value_or(FlowRecord{}).key;
  }
  if (const auto parent = request.query("parent")) {
    filter.parent = find_run_named(db, request.org, *parent).key;
  }
  if (const auto before = request.query_integer("before")) filter.before = RunKey{*before};
  return filter;
}

RunPage read_run_page(Database& db, const Request& request, const Vault* vault) {
  const bool brief = request.query_flag("brief");
  RunFilter filter = read_run_filter(db, request);
  const std::size_t limit = filter.limit++;  // One more tells whether there is a next page.
  std::vector<RunRecord> runs = store::list_runs(db, filter);
  if (const auto since = request.query_duration("since")) {
    std::erase_if(runs, [first = wall_now() - *since](const RunRecord& run) {
      return run.created_at < first;
    });
  }
  RunPage page;
  std::size_t bytes = 0;
  for (const RunRecord& run : runs) {
    if (page.runs.size() == limit || bytes > kRunPageBytes) break;
    const RunView& view =
        page.runs.emplace_back(brief ? run_summary(run) : run_without_steps(db, run, vault));
    bytes += view.input.or_empty().json.size() + view.output.or_empty().json.size();
  }
  if (page.runs.size() < runs.size()) page.next = number_of(runs[page.runs.size() - 1].key);
  return page;
}

Response list_runs(Services& services, const Request& request) {
  const RunPage page = services.readers.read(
      [&](Database& db) { return read_run_page(db, request, vault_for(services, request)); });
  return {.body = to_raw_json(page).json + '\n'};
}

RunId requested_run(Services& services, const Request& request) {
  const std::string& name = request.parameter("run");
  const std::optional<Place> place = caller_place(request);
  return services.readers.read([&](Database& db) {
    return place ? find_run_to_change(db, request.org, name, place->checkout).id
                 : find_run_named(db, request.org, name).id;
  });
}

Response show_run(Services& services, const Request& request) {
  return run_reply(read_run(services, request, requested_run(services, request)));
}

Response follow_run(Services& services, const Request& request) {
  request.will_wait();  // Even without `follow`, as a pager may stop reading for any time.
  enrol_host(services, request);
  return stream_events(
      request, [&services, &request, run = requested_run(services, request)](Sink& sink) {
        const RunKey key =
            request.query_flag("follow", true)
                ? await_admission(services, request, run)
                : services.readers.read([&](Database& db) { return store::get_run(db, run).key; });
        stream_run(services, request, key, sink);
      });
}

struct CancelRun {
  const Request& request;
  std::optional<bool> force;

  Json operator()(Transaction& tx) const {
    RunRecord& run = tx.run(find_run_to_change(tx.db, request.org, request.parameter("run")).key);
    request_cancel(tx, run, force);
    return Json(run.key);
  }
};

Response cancel_requested_run(Services& services, const Request& request) {
  const Json body = request.json_with({"force"});
  const auto force =
      body.contains("force") ? std::optional(optional_flag(body, "force")) : std::nullopt;
  if (request.query_flag("wait")) request.will_wait();
  const Json key = write_once(services, request, CancelRun{request, force});
  return run_reply(read_run(services, request, key.get<RunKey>()));
}

struct EndBackoff {
  const Request& request;
  std::optional<std::int64_t> attempt;
  bool give_up;

  Json operator()(Transaction& tx) const {
    const RunRecord run = find_run_to_change(tx.db, request.org, request.parameter("run"));
    attempt ? end_backoff(tx, AttemptId{run.id, AttemptKey{*attempt}}, give_up)
            : end_backoffs(tx, run, give_up);
    return Json(run.key);
  }
};

Response end_requested_backoff(Services& services, const Request& request) {
  const Json body = request.json_with({"attempt", "give_up"});
  const auto attempt = optional_integer(body, "attempt");
  const bool give_up = optional_flag(body, "give_up");
  if (request.query_flag("wait")) request.will_wait();
  const Json key = write_once(services, request, EndBackoff{request, attempt, give_up});
  return run_reply(read_run(services, request, key.get<RunKey>()));
}

Response follow_changes(Services& services, const Request& request) {
  request.will_wait();
  return stream_events(request, [&services, &request](Sink& sink) {
    Watch watch(services.engine.changes(), request.org);
    // The first event is empty: it says that from now on nothing is missed.
    do {
      ChangedEvent changed;
      for (const auto& [key, id] : watch.take().runs) changed.runs.push_back(id.text);
      if (!write_json_line(sink, changed) || !sink.flush()) return;
    } while (await_readable(request, -1, kPauseBetweenChanges) == Awaited::kTimedOut &&
             await_readable(request, watch.fd()) == Awaited::kReady);
  });
}

}  // namespace

void add_run_routes(Router& router, Services& services) {
  router.add("GET", "/v1/runs", Access::kRead, services.bind(list_runs));
  router.add("GET", "/v1/runs/{run}", Access::kRead, services.bind(show_run));
  router.add("GET", "/v1/runs/{run}/stream", Access::kRead, services.bind(follow_run));
  router.add("POST", "/v1/runs/{run}/cancel", Access::kRun, services.bind(cancel_requested_run));
  router.add("POST", "/v1/runs/{run}/end-backoff", Access::kRun,
             services.bind(end_requested_backoff));
  router.add("GET", "/v1/changes", Access::kRead, services.bind(follow_changes));
}

}  // namespace flow
