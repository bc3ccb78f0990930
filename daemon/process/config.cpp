#include "daemon/process/config.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>
#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>
#include <variant>
#include "daemon/http/address.hpp"
#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/base/suggest.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/home.hpp"

namespace flow {
namespace {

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
    {"workers", "N", "How many commands may run at once", &Config::workers},
    {"listen", "HOST:PORT", "Also serve the API on TCP, to callers with a token", &Config::listen},
    {.name = "trusted-proxy",
     .value = "ADDRESS",
     .help = "Trust X-Forwarded-For from this IP address",
     .member = &Config::trusted_proxies,
     .accept = accept_proxy_address},
    {"keep-days", "N", "Prune runs that ended more than N days ago; 0 keeps everything",
     &Config::keep_days, 0},
    {.name = "slurm-spool",
     .value = "DIR",
     .help = "A folder that Slurm's nodes share with this machine",
     .member = &Config::slurm_spool,
     .accept = accept_absolute_path},
    {"events-per-ip", "N", "Most events a minute from one address", &Config::events_per_ip},
    {"events-per-org", "N", "Most events a minute for one organization", &Config::events_per_org},
    {"unmatched-events-per-org", "N",
     "Most events a minute with no subscriber, for one organization",
     &Config::unmatched_events_per_org},
    {"hooks-per-ip", "N", "Most webhook requests a minute from one address", &Config::hooks_per_ip},
    {"requests-per-hook", "N", "Most correctly signed requests a minute for one webhook",
     &Config::requests_per_hook},
    {"max-event-bytes", "N", "The largest body of an event", &Config::max_event_bytes},
    {"max-hook-bytes", "N", "The largest body of a webhook request", &Config::max_hook_bytes},
});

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

std::string toml_place(const std::string& path, const toml::source_region& source) {
  return fmt::format("{}:{}:{}:", path, source.begin.line, source.begin.column);
}

toml::table parse_config_file(const std::string& path) {
  constexpr std::size_t kLargest = std::size_t{1} << 20;
  const std::string text = read_file(path, kLargest);
  if (text.size() > kLargest) throw invalid(path + " is larger than 1 MiB: is it the right file?");
  try {
    return toml::parse(decode_text(text));
  } catch (const toml::parse_error& error) {
    throw invalid(fmt::format("{} {}", toml_place(path, error.source()), error.description()));
  }
}

/// A key may have '_' for the flag's '-'.
const ConfigSetting& setting_for_key(std::string key, const std::string& where) {
  std::ranges::replace(key, '_', '-');
  std::vector<std::string> names;
  for (const ConfigSetting& setting : kConfigSettings) {
    if (setting.name == key) return setting;
    names.emplace_back(setting.name);
  }
  const std::optional<std::string> likely = closest_match(key, names);
  throw invalid(fmt::format("{} is not a setting. {}", where,
                            likely ? "Did you mean '" + *likely + "'?" : "See 'flowd --help'"));
}

std::string toml_scalar_text(const toml::node& node, const std::string& where) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* number = node.as_integer()) return std::to_string(number->get());
  throw invalid(where + " takes a whole number or a quoted text, as its flag does");
}

std::vector<std::string> toml_texts(const toml::node& node, const std::string& where) {
  const toml::array* list = node.as_array();
  if (list == nullptr) return {toml_scalar_text(node, where)};
  std::vector<std::string> texts;
  for (const toml::node& item : *list) texts.push_back(toml_scalar_text(item, where));
  return texts;
}

Config read_config_file(const Home& home) {
  Config config;
  const std::string path = home.config();
  if (!home.exists() || ::access(path.c_str(), F_OK) != 0) return config;
  std::set<std::string_view> seen;
  for (const auto& [key, node] : parse_config_file(path)) {
    const std::string where = fmt::format("{} '{}'", toml_place(path, key.source()), key.str());
    const ConfigSetting& setting = setting_for_key(std::string(key.str()), where);
    if (!seen.insert(setting.name).second) throw invalid(where + " is set twice: keep one");
    setting.assign(config, toml_texts(node, where), where);
  }
  return config;
}

using FlagTexts = std::map<const ConfigSetting*, std::vector<std::string>>;

std::string setting_flag(const ConfigSetting& setting) { return "--" + std::string(setting.name); }

std::string setting_help(const ConfigSetting& setting) {
  const auto* number = std::get_if<std::int64_t Config::*>(&setting.member);
  if (number != nullptr) return fmt::format("{} (default: {})", setting.help, Config().*(*number));
  return fmt::format("{}{}", setting.help, setting.is_list() ? " (repeatable)" : "");
}

void add_setting_flag(CLI::App& app, const ConfigSetting& setting, FlagTexts& given) {
  const auto collect = [&given, &setting](const CLI::results_t& texts) {
    given[&setting] = texts;
    return true;
  };
  app.add_option(setting_flag(setting), collect, setting_help(setting))
      ->type_name(std::string(setting.value))
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

}  // namespace

std::optional<Config> read_config(int argc, char** argv) {
  CLI::App app("The daemon behind flowctl, in the foreground. flowctl starts it when needed.",
               "flowd");
  app.footer(
      "State lives in $FLOW_HOME (default: ~/.local/state/flowd). Each flag is also a key of\n"
      "flowd.toml there.");
  app.set_version_flag("--version", "flowd " FLOW_VERSION, "Show flowd's version");
  FlagTexts given;
  for (const ConfigSetting& setting : kConfigSettings) add_setting_flag(app, setting, given);
  const CLI::Option* on_demand = app.add_flag("--on-demand")->group("");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw invalid(fmt::format("{}. See 'flowd --help'", error.what()));
  }
  Config config = read_config_file(Home::locate());
  for (const auto& [setting, texts] : given) setting->assign(config, texts, setting_flag(*setting));
  config.on_demand = on_demand->count() > 0;
  return config;
}

}  // namespace flow
