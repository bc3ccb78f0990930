#include <fmt/format.h>

#include <system_error>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

bool has_display() {
  return !environment_text("DISPLAY").empty() || !environment_text("WAYLAND_DISPLAY").empty();
}

/// The browser may live long, so it gets neither our terminal nor our pipes.
bool open_in_browser(const std::string& url) try {
  spawn_program("xdg-open", {"xdg-open", url}, {.detached = true});
  return true;
} catch (const std::system_error&) {
  return false;
}

int show_dashboard(Context& context, const Arguments& arguments) {
  Json body = Json::object();
  if (const auto lifetime = arguments.duration("--expires")) {
    body["expires_in"] = format_duration(*lifetime);
  }
  if (const auto port = arguments.integer("--port")) body["port"] = *port;
  if (const std::string user = environment_text("USER"); !user.empty()) body["user"] = user;
  const WithJson<DashboardLink> link = context.send("POST", "/v1/ui", body);
  context.result(link, link.url);
  if (context.json()) return 0;
  context.note(fmt::format(
      "Keep this link private: anyone who has it can start and approve runs. It expires {}.",
      relative_time(link.expires_at)));
  const bool wanted = has_display() && !arguments.has("--no-open");
  if (wanted && !open_in_browser(link.launch_url)) {
    context.note("Open it in a browser yourself: xdg-open is not installed.");
  }
  return 0;
}

}  // namespace

Command ui_command() {
  return {.name = "ui",
          .summary = "Open the dashboard in a browser",
          .details =
              "The daemon serves it on 127.0.0.1. The link that is printed is the only way in, and "
              "works until it expires or the daemon stops. It is opened where there is a display, "
              "unless --json is given.",
          .options = {{"--no-open", "", "Only print the link"},
                      {"--expires", "DURATION", "How long the link works (default: 12h)"},
                      {"--port", "PORT",
                       "The port to serve it on (default: the last one used, or any free one)"}},
          .examples = {{"flowctl ui --org web", "Start at another organization"},
                       {"flowctl ui --port 8700", "On a server, for ssh -L 8700:127.0.0.1:8700"}},
          .handler = show_dashboard};
}

}  // namespace flow
