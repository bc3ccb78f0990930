#include "cli/framework/context.hpp"

#include <absl/strings/ascii.h>
#include <unistd.h>
#include <cstdlib>

#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/program.hpp"

namespace flow {

namespace {

std::string current_folder_query() { return "folder=" + url_escape(current_folder()); }

/// `$(cat FILE)` keeps a byte order mark, a CR and blanks, and no token has any of those.
std::string token_from_environment() {
  std::string token = decode_text(environment_text("FLOW_TOKEN"));
  absl::StripAsciiWhitespace(&token);
  return token;
}

}  // namespace

Context::Context(const Arguments& arguments)
    : json_(arguments.has("--json")),
      project_(arguments.find("--project")),
      options_{.org = arguments.find("--org").value_or(environment_text("FLOW_ORG")),
               .server = arguments.find("--server").value_or(environment_text("FLOW_SERVER")),
               .token = token_from_environment()},
      out_(Terminal::detect(STDOUT_FILENO)),
      err_(Terminal::detect(STDERR_FILENO)) {
  if (arguments.has("--server")) invocation_ += " --server " + shell_quote(options_.server);
  if (!options_.org.empty() && options_.org != "default") {
    invocation_ += " --org " + shell_quote(options_.org);
  }
}

Client& Context::client() {
  if (!client_) client_ = connect_client(options_);
  return *client_;
}

RawJson Context::get(const std::string& target) { return send("GET", target); }

RawJson Context::send(const std::string& method, const std::string& target) {
  return client().call({method, target, ""});
}

RawJson Context::send(const std::string& method, const std::string& target, const Json& body) {
  return client().call({method, target, dump_json(body)});
}

RunView Context::brief_run(const std::string& run) {
  return get(run_route(run) + "?brief=true").as<RunView>();
}

std::string Context::pinned_run_route(const std::string& run) {
  return run_route(run == "last" ? brief_run(run).id : run);
}

std::string Context::run_to_change(const std::string& run) {
  if (run != "last" || client().is_remote()) return run;
  return get(run_route(run) + "?brief=true&" + current_folder_query()).as<RunView>().id;
}

bool Context::covers_all_orgs() const {
  if (!options_.org.empty()) return false;
  if (std::getenv("FLOW_ORG") == nullptr) return true;
  throw invalid("FLOW_ORG is empty: name an organization, or unset it to act on them all");
}

std::string Context::whose_flow() {
  if (project_) return "project=" + url_escape(*project_);
  return client().is_remote() ? "" : current_folder_query();
}

void Context::print(std::string_view line) const { out_.write(std::string(line) + '\n'); }

void Context::print_json(const Json& value) const {
  print(dump_json(value, out_.interactive ? 2 : -1));
}

void Context::print_reply(const RawJson& reply) const {
  if (out_.interactive) return print_json(reply.parse());
  out_.write(reply.json);
  out_.write("\n");
}

void Context::print_replies(const std::vector<RawJson>& replies) const {
  print_reply(replies.size() == 1 ? replies.front() : to_raw_json(replies));
}

void Context::print_table(const Table& table, std::string_view if_empty) const {
  if (table.empty()) {
    note(if_empty);
  } else {
    out_.write(table.render(out_));
  }
}

void Context::note_each(const std::vector<std::string>& notices) const {
  for (const std::string& notice : notices) note("flowctl: " + notice);
}

void Context::result(const Json& value, std::string_view line) const {
  if (json_) {
    print_json(value);
  } else {
    print(printable_lines(line));
  }
}

void Context::note(std::string_view line) const { err_.try_write(printable_lines(line) + '\n'); }

int Context::report(const Error& error) const {
  // A definition's problems start with file:line:column, which editors read only at a line's start.
  const bool bare = error.code() == "invalid_definition";
  note(error.code() == "run_limit" ? describe_refusal(view_of(error))
                                   : (bare ? "" : "flowctl: ") + std::string(error.what()));
  if (json_) out_.try_write(dump_json(error.to_json()) + '\n');
  return exit_code_for(error);
}

int exit_code_for(const Error& error) {
  if (error.code() == "withdrawn") return kExitCancelled;
  if (error.code() == "output_lost") return kExitOutputLost;
  if (error.kind() == ErrorKind::kRefused) return kExitRefused;
  const bool ours = error.kind() == ErrorKind::kInternal || error.kind() == ErrorKind::kUnavailable;
  return ours ? kExitUnavailable : kExitUsage;
}

Positional run_positional(Count count) {
  return {"RUN", "A run's id, a prefix of it, or 'last'", count, Complete::kRun};
}

Positional flow_positional() { return {"NAME", "A stored flow", Count::kOne, Complete::kFlow}; }

std::string flow_route(std::string_view flow) {
  if (flow.empty()) throw invalid("NAME is empty: 'flowctl flows' lists the flows");
  return "/v1/flows/" + url_escape(flow);
}

std::string run_route(std::string_view run) {
  if (run.empty()) throw invalid("RUN is empty: give a run's id, a prefix of it, or 'last'");
  return "/v1/runs/" + url_escape(run);
}

}  // namespace flow
