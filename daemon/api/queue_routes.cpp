#include <functional>
#include <map>

#include "daemon/api/caller.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/services.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/http/router.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/waiters.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/limits.hpp"

namespace flow {
namespace {

/// Takes waiters in order of arrival, and so needs to look at each line only once.
class QueueViewer {
 public:
  explicit QueueViewer(Database& db) : db_(db) {}

  QueuedView view(const WaiterRecord& waiter) {
    const auto [entry, fresh] = lines_.try_emplace(waiter.line);
    SeenLine& line = entry->second;
    if (fresh) line.first = store::first_waiter(db_, waiter.line).value();
    line.position = fresh ? store::position_of(db_, waiter) : line.position + 1;
    const RunRecord request = store::get_run(db_, waiter.request);
    return {.id = waiter.id.text,
            .flow = request.flow_name,
            .project = request.project,
            .key = waiter.line.split,
            .position = line.position,
            .trigger = request.trigger,
            .asked_by = waiter.asked_by,
            .attached = waiter.attached,
            .limit = line.first.limit,
            .allowed_at = line.first.allowed_at,
            .queued_at = request.created_at};
  }

 private:
  struct SeenLine {
    WaiterRecord first;
    std::int64_t position = 0;
  };

  Database& db_;
  std::map<WaitingLine, SeenLine> lines_;
};

QueuePage read_queue(Database& db, const Request& request) {
  std::optional<FlowKey> flow;
  if (const auto name = request.query("flow"))
    flow = find_flow(db, requested_flow_name(request, *name)).key;
  const std::size_t limit = page_size(request, "after");
  const WaiterKey after{request.query_integer("after").value_or(0)};
  std::vector<WaiterRecord> waiters = store::list_waiters(db, request.org, flow, after, limit + 1);
  QueuePage page;
  if (waiters.size() > limit) {
    waiters.pop_back();
    page.next = number_of(waiters.back().key);
  }
  QueueViewer viewer(db);
  for (const WaiterRecord& waiter : waiters) page.requests.push_back(viewer.view(waiter));
  return page;
}

Response list_queue(Services& services, const Request& request) {
  return Response::json(
      services.readers.read([&](Database& db) { return read_queue(db, request); }));
}

}  // namespace

void add_queue_routes(Router& router, Services& services) {
  router.add("GET", "/v1/queue", Access::kRead, services.bind(list_queue));
}

}  // namespace flow
