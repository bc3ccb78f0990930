#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "shared/protocol/home.hpp"

namespace flow {

struct Config {
  std::int64_t workers = 256;
  std::vector<std::string> listen;
  std::vector<std::string> trusted_proxies;  ///< As `canonical_ip` spells them.
  std::int64_t keep_days = 0;                ///< Zero keeps everything.
  std::string slurm_spool;

  // Requests in any 60 seconds.
  std::int64_t events_per_ip = 600;
  std::int64_t events_per_org = 300;
  std::int64_t unmatched_events_per_org = 60;
  std::int64_t hooks_per_ip = 600;
  std::int64_t requests_per_hook = 120;

  std::int64_t max_event_bytes = std::int64_t{256} << 10;
  std::int64_t max_hook_bytes = std::int64_t{1} << 20;

  /// flowctl started this daemon, so it exits when idle, and a newer flowctl may replace it.
  bool on_demand = false;
};

/// A flag, which is also a key of flowd.toml.
struct ConfigSetting {
  std::string_view name;   ///< "keep-days"
  std::string_view value;  ///< "N"
  std::string_view help;
  std::variant<std::int64_t Config::*, std::string Config::*, std::vector<std::string> Config::*>
      member;
  std::int64_t minimum = 1;
  /// Checks a text, and gives what to store. Throws Error.
  std::string (*accept)(const std::string& text) = nullptr;

  [[nodiscard]] bool is_list() const { return member.index() == 2; }
  /// Throws an Error that starts with `where`.
  void assign(Config& config, const std::vector<std::string>& texts,
              const std::string& where) const;
};

std::span<const ConfigSetting> config_settings();

/// The defaults, under the home's flowd.toml. Throws Error.
Config read_config_file(const Home& home);

/// The same, under the flags. Nothing after --help or --version, which it answers. Throws Error.
std::optional<Config> read_config(int argc, char** argv);

}  // namespace flow
