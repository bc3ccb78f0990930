#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>

#include "daemon/process/config.hpp"
#include "shared/base/error.hpp"

namespace flow {
namespace {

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
  for (const ConfigSetting& setting : config_settings()) add_setting_flag(app, setting, given);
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
