#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cli/client/client.hpp"
#include "cli/framework/arguments.hpp"
#include "cli/framework/command.hpp"
#include "cli/render/table.hpp"
#include "cli/render/terminal.hpp"
#include "cli/render/text.hpp"
#include "shared/base/error.hpp"
#include "shared/os/program.hpp"

namespace flow {

inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitUnavailable = 69;
inline constexpr int kExitOutputLost = 74;
inline constexpr int kExitRefused = 75;
inline constexpr int kExitTimedOut = 124;
inline constexpr int kExitCancelled = 130;

/// What every command works with: the global options, the daemon and the two outputs.
class Context {
 public:
  explicit Context(const Arguments& arguments);

  /// With --json, stdout must get one JSON value and nothing else.
  [[nodiscard]] bool json() const { return json_; }

  /// From --org, --server and their variables. Change them before the first use of the client.
  ClientOptions& client_options() { return options_; }
  /// For a command that acts on every organization unless one is named. Throws Error for an empty
  /// FLOW_ORG, which elsewhere is the same as none.
  [[nodiscard]] bool covers_all_orgs() const;
  Client& client();
  RawJson get(const std::string& target);
  RawJson send(const std::string& method, const std::string& target);
  RawJson send(const std::string& method, const std::string& target, const Json& body);

  /// By id, the start of one, or `last`; without its input, output and steps.
  RunView brief_run(const std::string& run);
  /// As run_route, for a request that may be sent again later, when `last` could be another run.
  std::string pinned_run_route(const std::string& run);
  /// The id or prefix for a command that changes a run. `last` must be of this checkout.
  std::string run_to_change(const std::string& run);
  /// For the query of a route that names a flow: --project, or else where the caller is.
  std::string whose_flow();
  [[nodiscard]] const std::optional<std::string>& project() const { return project_; }

  /// For the query of a route that replies with a run: only --json needs the whole of it.
  [[nodiscard]] std::string brevity() const { return json_ ? "brief=false" : "brief=true"; }

  /// "flowctl", with any --org and --server: the start of a suggested command.
  [[nodiscard]] const std::string& invocation() const { return invocation_; }

  [[nodiscard]] const Terminal& out() const { return out_; }
  [[nodiscard]] const Terminal& err() const { return err_; }

  /// A line on stdout.
  void print(std::string_view line) const;
  void print_json(const Json& value) const;
  /// A reply is passed on as it came, with the fields that this flowctl does not know.
  void print_reply(const RawJson& reply) const;
  /// Of a command that takes several operands: one reply by itself, and more as a list.
  void print_replies(const std::vector<RawJson>& replies) const;
  /// `reply` with --json, else its table. With no rows, only `if_empty` is written, to stderr.
  template <typename T>
  void print_list(const WithJson<T>& reply, Table (*tabulate)(const T&),
                  std::string_view if_empty = {}) const {
    json_ ? print_reply(reply) : print_table(tabulate(reply), if_empty);
  }
  /// `value` with --json, else the line.
  void result(const Json& value, std::string_view line) const;
  void result(const std::derived_from<RawJson> auto& reply, std::string_view line) const {
    json_ ? print_reply(reply) : print(printable_lines(line));
  }
  /// A line on stderr, with --json too. Control characters other than newlines are removed.
  void note(std::string_view line) const;
  /// For the `notices` of a reply.
  void note_each(const std::vector<std::string>& notices) const;

  /// Tells the user, and gives the exit code.
  [[nodiscard]] int report(const Error& error) const;

 private:
  void print_table(const Table& table, std::string_view if_empty) const;

  bool json_;
  std::optional<std::string> project_;
  ClientOptions options_;
  std::string invocation_ = "flowctl";
  Terminal out_;
  Terminal err_;
  std::unique_ptr<Client> client_;
};

int exit_code_for(const Error& error);

/// RUN and NAME, as most commands take them.
Positional run_positional(Count count = Count::kOne);
Positional flow_positional();

/// /v1/flows/{flow} and /v1/runs/{run}
std::string flow_route(std::string_view flow);
std::string run_route(std::string_view run);

}  // namespace flow
