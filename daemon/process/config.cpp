#include "daemon/process/config.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "daemon/http/address.hpp"
#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

std::string accept_proxy_address(const std::string& text) {
  if (std::optional<std::string> address = canonical_ip(text)) return *address;
  throw invalid(fmt::format("takes an IP address, such as 127.0.0.1, not '{}'", text));
}

std::string accept_absolute_path(const std::string& text) {
  if (text.starts_with('/'))
    return (std::filesystem::path(text) / "").lexically_normal().parent_path();
  throw invalid(fmt::format("takes an absolute path, not '{}'", text));
}

std::int64_t setting_number(const std::string& text, std::int64_t minimum) {
  constexpr std::int64_t kMaximum = 1'000'000'000;
  const auto number = parse_all_as<std::int64_t>(text);
  if (number && *number >= minimum && *number <= kMaximum) return *number;
  throw invalid(
      fmt::format("takes a whole number from {} to {}, not '{}'", minimum, kMaximum, text));
}

constexpr auto kConfigSettings = std::to_array<ConfigSetting>({
    {"workers", "N", "Attempts that run at once", &Config::workers},
    {"listen", "HOST:PORT", "Also serve the API on TCP, to callers with a token", &Config::listen},
    {.name = "trusted-proxy",
     .value = "ADDRESS",
     .help = "Believe X-Forwarded-For from this IP address",
     .member = &Config::trusted_proxies,
     .accept = accept_proxy_address},
    {"keep-days", "N", "Prune runs that ended more than N days ago; 0 keeps everything",
     &Config::keep_days, 0},
    {.name = "slurm-spool",
     .value = "DIR",
     .help = "A folder that Slurm's nodes share with this machine",
     .member = &Config::slurm_spool,
     .accept = accept_absolute_path},
    {"events-per-ip", "N", "Events a minute from one address", &Config::events_per_ip},
    {"events-per-org", "N", "Events a minute for one organization", &Config::events_per_org},
    {"unmatched-events-per-org", "N", "Of those, events that start nothing",
     &Config::unmatched_events_per_org},
    {"hooks-per-ip", "N", "Webhook requests a minute from one address", &Config::hooks_per_ip},
    {"requests-per-hook", "N", "Correctly signed requests a minute for one webhook",
     &Config::requests_per_hook},
    {"max-event-bytes", "N", "The largest body of an event", &Config::max_event_bytes},
    {"max-hook-bytes", "N", "The largest body of a webhook request", &Config::max_hook_bytes},
});

}  // namespace

std::span<const ConfigSetting> config_settings() { return kConfigSettings; }

void ConfigSetting::assign(Config& config, const std::vector<std::string>& texts,
                           const std::string& where) const try {
  std::vector<std::string> values = texts;
  if (accept != nullptr) {
    for (std::string& text : values) text = accept(text);
  }
  if (const auto* list = std::get_if<std::vector<std::string> Config::*>(&member)) {
    config.*(*list) = std::move(values);
  } else if (values.size() != 1) {
    throw invalid("takes one value");
  } else if (const auto* text = std::get_if<std::string Config::*>(&member)) {
    config.*(*text) = values.front();
  } else {
    config.*std::get<std::int64_t Config::*>(member) = setting_number(values.front(), minimum);
  }
} catch (const Error& error) {
  throw invalid(where + ' ' + error.what());
}

}  // namespace flow
