#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "cli/client/local_daemon.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/text.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

Home local_daemon_home(Context& context) {
  if (context.client_options().server.empty()) return Home::locate();
  throw invalid("This works only on the daemon's own machine: leave out --server and FLOW_SERVER");
}

Table daemon_table(const DaemonView& status) {
  Table table;
  const auto row = [&](std::string_view label, const std::string& value) {
    table.add({Cell(label, Colour::kDim), value});
  };
  row("pid", std::to_string(status.pid));
  row("version", status.version);
  row("home", status.home);
  row("started",
      relative_time(status.started_at) + (status.on_demand ? ", on demand" : ", by hand"));
  row("listens on",
      status.listen.empty() ? "its socket only" : fmt::to_string(fmt::join(status.listen, ", ")));
  row("workers", std::to_string(status.workers));
  row("runs in flight", std::to_string(status.runs_in_flight));
  row("disk use", format_size(status.disk_bytes));
  return table;
}

int show_daemon_status(Context& context, const Arguments& /*arguments*/) {
  context.client_options().start_daemon = false;
  const WithJson<DaemonView> status = context.get("/v1/daemon");
  context.print_list(status, daemon_table);
  return 0;
}

int report_running_daemon(Context& context) {
  const WithJson<DaemonView> status = context.get("/v1/daemon");
  context.result(status, fmt::format("flowd is running (pid {}) for {}", status.pid, status.home));
  return 0;
}

int start_local_daemon(Context& context, const Arguments& /*arguments*/) {
  local_daemon_home(context);
  return report_running_daemon(context);
}

int restart_local_daemon(Context& context, const Arguments& /*arguments*/) {
  stop_daemon(local_daemon_home(context), StopReason::kRestart);
  return report_running_daemon(context);
}

int stop_local_daemon(Context& context, const Arguments& /*arguments*/) {
  const std::optional<pid_t> pid = stop_daemon(local_daemon_home(context), StopReason::kStop);
  context.result({{"stopped", pid.has_value()}, {"pid", pid ? Json(*pid) : Json()}},
                 pid ? fmt::format("Stopped flowd (pid {}). Running steps go on.", *pid)
                     : "No daemon is running.");
  return 0;
}

int install_daemon_service(Context& context, const Arguments& /*arguments*/) {
  const ServiceUnit unit = install_service_unit(local_daemon_home(context));
  context.result({{"unit", unit.name}, {"path", unit.path}},
                 fmt::format("Wrote {}. To start it now and at every boot:\n"
                             "  systemctl --user daemon-reload\n"
                             "  systemctl --user enable --now {}\n"
                             "  loginctl enable-linger",
                             unit.path, unit.name));
  return 0;
}

}  // namespace

Command daemon_command() {
  return {
      .name = "daemon",
      .summary = "Start, stop or inspect flowd",
      .details =
          "Other commands start flowd when they need it, and it exits after 10 idle minutes. "
          "Running steps go on if you stop it, and the next daemon takes them over.",
      .subcommands = {{.name = "start",
                       .summary = "Start the daemon, unless it is already running",
                       .handler = start_local_daemon},
                      {.name = "stop",
                       .summary = "Stop the daemon; running steps go on",
                       .handler = stop_local_daemon},
                      {.name = "restart",
                       .summary = "Restart the daemon, which reads flowd.toml again",
                       .details = "A daemon that was started by hand keeps its flags and its pid.",
                       .handler = restart_local_daemon},
                      {.name = "status",
                       .summary = "Show the daemon's state; exit 69 if none runs",
                       .handler = show_daemon_status},
                      {.name = "install",
                       .summary = "Write a systemd user unit, so that the daemon starts at boot",
                       .handler = install_daemon_service}}};
}

}  // namespace flow
