#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "daemon/api/services.hpp"
#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/http/message.hpp"
#include "shared/protocol/place.hpp"

// What all the routes that start a run share.
namespace flow {

/// A request to start a run, read as far as that needs no database.
struct StartPlan {
  RunRequest run;
  std::vector<ParsedFile> files;
  std::optional<Duration> longest_wait;
  std::optional<Place> caller_place;
  /// Fills in the target, and whatever else the route decides.
  std::function<void(Transaction&, const StartPlan&, RunRequest&)> aim;
};

/// Reads the options that every such route takes.
StartPlan read_start_plan(Services& services, const Request& request, const Json& body,
                          const std::string& usual_flow = "");
/// Null where it is left out. Throws Error where it is no object.
Data take_object(Json& body, const char* key);
/// For the one file that `exec` has made up, with the body's `exec_limits`.
void aim_at_exec(StartPlan& plan, Json body);

/// What `create_run` is to be asked.
RunRequest aimed_request(Transaction& tx, const Request& request, const StartPlan& plan);

/// Replies with the run or its stream, once it has started if its caller waits for that.
Response start_and_reply(Services& services, const Request& request, StartPlan plan);

/// For a dry run: replies with what the run would do, and what its limits say now. Nothing is kept.
Response reply_with_plan(Services& services, const Request& request, StartPlan start);

}  // namespace flow
