#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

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

/// The defaults, under the home's flowd.toml, under the flags. Nothing after --help or --version,
/// which it answers. Throws Error.
std::optional<Config> read_config(int argc, char** argv);

}  // namespace flow
