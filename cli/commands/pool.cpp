#include <fmt/format.h>

#include "cli/framework/arguments.hpp"
#include "cli/framework/command.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/table.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/names.hpp"
#include "shared/protocol/limits.hpp"

namespace flow {
namespace {

std::string pool_route(const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  if (!is_pool_name(name)) throw invalid(not_a_pool_name(name));
  return "/v1/pools/" + name;
}

int set_one_pool(Context& context, const Arguments& arguments) {
  const Json body{{"size", arguments.integer("SIZE", 1).value()}};
  const WithJson<PoolView> pool = context.send("PUT", pool_route(arguments), body);
  context.result(pool, fmt::format("The pool {} has {} place(s)", pool.name, pool.size));
  if (pool.in_use > pool.size)
    context.note(fmt::format("The {} attempts that hold a place go on to their end", pool.in_use));
  return 0;
}

std::string describe_places(const std::vector<PlaceView>& places) {
  std::vector<std::string> names;
  names.reserve(places.size());
  for (const PlaceView& place : places)
    names.push_back(fmt::format("{} ({}/{})", place.run_id, place.flow, place.step));
  return list_some(names);
}

Table pools_table(const std::vector<PoolView>& pools) {
  Table table({"NAME", "IN USE", "WAITING", "HELD BY"});
  for (const PoolView& pool : pools) {
    table.add({pool.name, fmt::format("{} of {}", pool.in_use, pool.size),
               std::to_string(pool.waiting), describe_places(pool.holders)});
  }
  return table;
}

int list_all_pools(Context& context, const Arguments& /*arguments*/) {
  context.print_list(context.get("/v1/pools").as<PoolList>().pools, pools_table,
                     "No pools. 'flowctl pool set NAME SIZE' makes one.");
  return 0;
}

int remove_one_pool(Context& context, const Arguments& arguments) {
  context.result(context.send("DELETE", pool_route(arguments)),
                 "Removed the pool " + arguments.text("NAME"));
  return 0;
}

}  // namespace

Command pool_command() {
  const Positional name{"NAME", "The name in a step's 'pool', or in 'exec --pool'"};
  return {.name = "pool",
          .summary = "Limit how many steps use a resource at once, across flows",
          .details =
              "A step that names a pool holds one of its places while an attempt runs. The others "
              "wait in order of arrival. Each organization has its own pools.",
          .subcommands = {{.name = "set",
                           .summary = "Make a pool, or change its size",
                           .positionals = {name, {"SIZE", "How many attempts may run at once"}},
                           .handler = set_one_pool},
                          {.name = "list",
                           .summary = "List the pools, and who holds their places",
                           .handler = list_all_pools},
                          {.name = "remove",
                           .summary = "Remove a pool that nobody is using",
                           .positionals = {name},
                           .handler = remove_one_pool}},
          .examples = {{"flowctl pool set db 2", "Allow two steps with 'pool: db' at a time"}}};
}

}  // namespace flow
