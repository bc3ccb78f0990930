#include <fcntl.h>
#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>

#include "cli/client/local_daemon.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

constexpr std::string_view kServiceUnitText = R"([Unit]
Description=flowd, the daemon behind flowctl
Documentation=man:flowd(1)

[Service]
Environment={home}
# Takes over from a daemon that flowctl started on demand.
ExecStartPre=-{flowctl} --server "" daemon stop
ExecStart={flowd}
Restart=on-failure
# Steps outlive the daemon, and the next one adopts them.
KillMode=process
OOMPolicy=continue

[Install]
WantedBy=default.target
)";

std::string unit_quote(std::string_view word) {
  std::string quoted = "\"";
  for (const unsigned char c : word) {
    if (c < ' ' || c > '~' || c == '"' || c == '\\') {
      quoted += fmt::format("\\x{:02x}", c);
    } else {
      quoted.append(c == '%' ? 2 : 1, static_cast<char>(c));
    }
  }
  return quoted + '"';
}

std::filesystem::path user_unit_folder() {
  const char* config = std::getenv("XDG_CONFIG_HOME");
  if (config != nullptr && *config == '/') return std::filesystem::path(config) / "systemd/user";
  return std::filesystem::path(user_folder()) / ".config/systemd/user";
}

/// Each home has its own unit.
std::string service_unit_name(const Home& home) {
  if (home.path() == Home::usual().path()) return "flowd.service";
  return fmt::format("flowd-{}.service", to_hex(digest(home.path()).substr(0, 4)));
}

}  // namespace

ServiceUnit install_service_unit(const Home& home) {
  const std::string text =
      fmt::format(kServiceUnitText, fmt::arg("home", unit_quote("FLOW_HOME=" + home.path())),
                  fmt::arg("flowctl", unit_quote(own_program())),
                  fmt::arg("flowd", unit_quote(companion_program("flowd"))));
  const std::string name = service_unit_name(home);
  const std::filesystem::path path = user_unit_folder() / name;
  home.create();
  std::filesystem::create_directories(path.parent_path());
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0644).get(), text);
  std::filesystem::remove(home.service_link());
  std::filesystem::create_symlink(path, home.service_link());
  return {name, path};
}

}  // namespace flow
