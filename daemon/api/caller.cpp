#include "daemon/api/caller.hpp"

#include "daemon/api/services.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/executors/hosted/hosts.hpp"
#include "daemon/store/records.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/loader.hpp"
#include "shared/protocol/ids.hpp"
#include "shared/supervisor/channel.hpp"

namespace flow {
namespace {

std::optional<ParsedFile> flow_in_file(const std::optional<std::string>& path,
                                       const std::string& name) {
  if (!path) return std::nullopt;
  try {
    const auto file = std::make_shared<const FlowFile>(std::move(load_flow_files(*path).front()));
    FlowPtr flow = name.empty() ? nullptr : file->find(name);
    if (!flow) return std::nullopt;
    return ParsedFile{.path = *path,
                      .flow = std::move(flow),
                      .place = Place::of(Source{*path}.directory()),
                      .list = file->is_list ? file : nullptr};
  } catch (const Error&) {
    return std::nullopt;  // It may be another tool's.
  }
}

}  // namespace

std::optional<Caller> read_caller(const Request& request, const Json& body) {
  const auto encoded = optional_string(body, "caller");
  if (!encoded) return std::nullopt;
  if (!request.on_socket) throw forbidden("'caller' is accepted only on the daemon's Unix socket");
  return Caller::decode(from_base64(*encoded).value_or(""));
}

std::optional<Place> caller_place(const Request& request) {
  const auto folder = request.query("folder");
  return folder && request.on_socket ? std::optional(Place::of(*folder)) : std::nullopt;
}

std::optional<ParsedFile> own_flow_file(const std::string& folder, const std::string& name) {
  if (auto listed = flow_in_file(nearest_project_file(folder), name); listed && listed->list)
    return listed;
  return flow_in_file(nearest_flow_file(folder, name), name);
}

FlowName requested_flow_name(const Request& request, std::string name) {
  FlowName wanted{request.org, std::move(name), request.query("project"), caller_place(request)};
  if (wanted.caller_place)
    wanted.own_file = own_flow_file(request.query("folder").value_or(""), wanted.name);
  return wanted;
}

std::vector<std::string> callers_secrets(Transaction& tx, const Request& request) {
  // By the run and not the attempt, as a process that a step left behind has the same secrets.
  std::string_view attempt = request.local_attempt();
  if (attempt.empty()) return {};
  const auto run = store::find_run(tx.db, RunId{std::string(take_until(attempt, '-'))});
  if (!run || has_ended(run->status)) return {};
  return tx.context(tx.run(run->key)).secret_values();
}

HostId enrol_host(Services& services, const Request& request) {
  const auto number = request.query_integer("host");
  if (!number) return {};
  if (!request.on_socket) throw forbidden("'host' is accepted only on the daemon's Unix socket");
  if (*number <= 0) throw invalid("'host' must be above zero: only flowctl sets it");
  Fd link = request.take_descriptor();
  // The kernel drops a descriptor for which there is no room.
  if (!link || is_reserved(link)) {
    throw Error(ErrorKind::kUnavailable, "too_many_waiters",
                "flowd has no descriptor left for another attached run");
  }
  services.hosts.enrol(HostId{*number}, std::move(link));
  return HostId{*number};
}

std::optional<FlowRecord> queried_flow(Database& db, const Request& request) {
  const std::optional<std::string> name = request.query("flow");
  if (!name) return std::nullopt;
  const FlowName wanted = requested_flow_name(request, *name);
  std::optional<FlowRecord> flow = find_flow_or_deleted(db, wanted);
  return flow ? std::move(*flow) : find_flow(db, wanted);
}

}  // namespace flow
