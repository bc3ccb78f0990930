#include "cli/attach/launch.hpp"
#include "cli/render/trigger_text.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

void print_applied(const Context& context, const Json& applied) {
  const std::string flow = member_text(applied, "name") + '@' + member_text(applied, "version");
  context.print(
      printable(member(applied, "changed") == false ? flow + " is unchanged" : "Applied " + flow));
  for (const Json& trigger : member(applied, "triggers")) {
    context.print(announce_trigger(trigger));
  }
}

int apply_flows(Context& context, const Arguments& arguments) {
  // Every file is checked before any is stored.
  std::vector<Json> bodies;
  for (const std::string& path : arguments.all("FILE")) {
    bodies.push_back({{"files", flow_files_json(path)}, {"force", arguments.has("--force")}});
  }
  Json results = Json::array();
  for (Json& body : bodies) {
    if (!context.client().is_remote()) {
      body["caller"] = to_base64(Caller::current().baseline().encode());
    }
    try {
      results.push_back(context.send("POST", "/v1/flows", body));
    } catch (const Error& error) {
      if (results.empty() || !context.json()) throw;
      // Those already applied may hold a hook's secret, which is shown only once.
      Json details = error.details();
      details["applied"] = results;
      throw Error(error.kind(), error.code(), error.what(), details);
    }
    if (!context.json()) print_applied(context, results.back());
    context.note_each(member(results.back(), "notices"));
  }
  if (context.json()) context.print_json(results.size() == 1 ? results.front() : results);
  return 0;
}

}  // namespace

Command apply_command() {
  return {.name = "apply",
          .summary = "Store flows as their current versions, with their triggers",
          .details =
              "A definition that differs from the stored ones gets the next version. Runs that a "
              "trigger or the API starts get PATH, HOME, USER, LANG and TZ as they are now.",
          .positionals = {{"FILE", "A flow's file", Count::kOneOrMore, Complete::kFile}},
          .options = {{"--force", "", "Take over a name that was applied from another file"}},
          .examples = {{"flowctl apply flows/*.yaml", ""}},
          .handler = apply_flows};
}

}  // namespace flow
