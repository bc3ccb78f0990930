#include "daemon/api/await.hpp"

#include <poll.h>

#include <algorithm>
#include <array>

#include "daemon/api/run_stream.hpp"
#include "daemon/api/run_view.hpp"
#include "daemon/api/slot_wait.hpp"
#include "daemon/api/whole_run.hpp"
#include "daemon/engine/engine.hpp"
#include "daemon/engine/workers.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/step_pages.hpp"
#include "shared/os/waker.hpp"

namespace flow {
namespace {

void await_end(Services& services, const Request& request, RunKey run) {
  const Watch watch(services.engine.changes(), run, Watch::Detail::kEndOnly);
  if (has_run_ended(services, run)) return;
  request.will_wait();
  free_callers_worker(services, request);
  await_readable(request, watch.fd());
}

template <typename Name>
RunView view_run(Services& services, const Request& request, const Name& run) {
  return services.readers.read([&](Database& db) {
    const RunRecord record = store::get_run(db, run);
    if (request.query_flag("brief")) return run_summary(record);
    return whole_run(
        db, services.engine.catalog(), record, vault_for(services, request),
        [&services](const auto& read) { services.readers.read_page(read); },
        request.query_flag("step_outputs", true) ? StepOutputs::kAll : StepOutputs::kOnlyAnswers);
  });
}

}  // namespace

bool has_run_ended(Services& services, RunKey run) {
  return services.readers.read(
      [&](Database& db) { return has_ended(store::get_run(db, run).status); });
}

Awaited await_readable(const Request& request, int fd, std::optional<Duration> limit,
                       bool half_close_leaves) {
  const short leaving = half_close_leaves || !request.on_socket ? POLLRDHUP : 0;
  std::array<pollfd, 2> sources{{{fd, POLLIN}, {request.connection, leaving}}};
  const timespec timeout = timespec_of(std::max(limit.value_or(Duration{}), Duration{}));
  int ready = -1;
  while (ready < 0) {
    ready = ::ppoll(sources.data(), sources.size(), limit ? &timeout : nullptr, nullptr);
  }
  if (sources[1].revents != 0) return Awaited::kCallerLeft;
  return ready > 0 ? Awaited::kReady : Awaited::kTimedOut;
}

struct GiveUpWorker {
  std::string id;

  void operator()(Transaction& tx) const { give_up_worker(tx, id); }
};

void free_callers_worker(Services& services, const Request& request) {
  if (const std::string_view attempt = request.local_attempt(); !attempt.empty())
    services.engine.post({GiveUpWorker{std::string(attempt)}});
}

RunView read_run(Services& services, const Request& request, RunKey run) {
  if (request.query_flag("wait")) await_end(services, request, run);
  return view_run(services, request, run);
}

RunView read_run(Services& services, const Request& request, const RunId& run) {
  if (request.query_flag("wait"))
    await_end(services, request, await_admission(services, request, run));
  return view_run(services, request, run);
}

Response run_reply(RunView run, int status) {
  const auto data_bytes =
      std::ssize(run.input.or_empty().json) + std::ssize(run.output.or_empty().json);
  if (!run.steps.or_empty().write && data_bytes < store::kStepPageBytes) {
    return {.status = status, .body = to_raw_json(run).json + '\n'};
  }
  // Shared, as the server copies the function.
  const auto whole = std::make_shared<const RunView>(std::move(run));
  return Response::streamed_json([whole](Sink& sink) { write_json_line(sink, *whole); }, status);
}

const Vault* vault_for(Services& services, const Request& request) {
  return request.on_socket ? &services.engine.vault() : nullptr;
}

}  // namespace flow
