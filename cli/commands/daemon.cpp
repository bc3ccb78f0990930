#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "cli/client/local_daemon.hpp"
#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

Home local_daemon_home(Context& context) {
  if (context.client_options().server.empty()) return Home::locate();
  throw invalid("This works only on the daemon's own machine: leave out --server and FLOW_SERVER");
}

std::string disk_use_text(double bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  constexpr double kStep = 1024;
  std::size_t unit = 0;
  bytes /= kStep;
  for (; bytes >= kStep && unit + 1 < kUnits.size(); ++unit) bytes /= kStep;
  return fmt::format("{:.1f} {}", bytes, kUnits.at(unit));
}

Table daemon_table(const Json& status) {
  const auto addresses = status.at("listen").get<std::vector<std::string>>();
  Table table;
  const auto row = [&](std::string_view label, const std::string& value) {
    table.add({Cell(label, Colour::kDim), value});
  };
  for (const char* key : {"pid", "version", "home"}) row(key, member_text(status, key));
  row("started", relative_time(status.at("started_at")) +
                     (optional_flag(status, "on_demand") ? ", on demand" : ", by hand"));
  row("listens on",
      addresses.empty() ? "its socket only" : fmt::to_string(fmt::join(addresses, ", ")));
  row("workers", member_text(status, "workers"));
  row("runs in flight", member_text(status, "runs_in_flight"));
  row("disk use", disk_use_text(status.at("disk_bytes").get<double>()));
  return table;
}

int show_daemon_status(Context& context, const Arguments& /*arguments*/) {
  context.client_options().start_daemon = false;
  const Json status = context.get("/v1/daemon");
  context.print_list(status, daemon_table);
  return 0;
}

int report_running_daemon(Context& context) {
  const Json status = context.get("/v1/daemon");
  context.result(status, fmt::format("flowd is running (pid {}) for {}", member_text(status, "pid"),
                                     member_text(status, "home")));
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
          "Stopping it stops no step: the next daemon adopts them.",
      .subcommands = {{.name = "start",
                       .summary = "Start the daemon, unless it runs",
                       .handler = start_local_daemon},
                      {.name = "stop",
                       .summary = "Stop the daemon; waiting clients wait for the next",
                       .handler = stop_local_daemon},
                      {.name = "restart",
                       .summary = "Start the daemon afresh, reading flowd.toml again",
                       .details = "A daemon that was started by hand keeps its flags and its pid.",
                       .handler = restart_local_daemon},
                      {.name = "status",
                       .summary = "Show the daemon's state; exit 69 if none runs",
                       .handler = show_daemon_status},
                      {.name = "install",
                       .summary = "Write a systemd user unit, so that triggers outlive a reboot",
                       .handler = install_daemon_service}}};
}

}  // namespace flow
