#include <fmt/format.h>
#include <toml++/toml.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "daemon/process/config.hpp"
#include "shared/base/error.hpp"
#include "shared/base/suggest.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

std::string toml_place(const std::string& path, const toml::source_region& source) {
  return fmt::format("{}:{}:{}:", path, source.begin.line, source.begin.column);
}

toml::table parse_config_file(const std::string& path) {
  constexpr std::size_t kLargest = std::size_t{1} << 20;
  const std::string text = read_file(path, kLargest);
  if (text.size() > kLargest) throw invalid(path + " is larger than 1 MiB: is it the right file?");
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw invalid(fmt::format("{} {}", toml_place(path, error.source()), error.description()));
  }
}

/// A key may have '_' for the flag's '-'.
const ConfigSetting& setting_for_key(std::string key, const std::string& where) {
  std::ranges::replace(key, '_', '-');
  std::vector<std::string> names;
  for (const ConfigSetting& setting : config_settings()) {
    if (setting.name == key) return setting;
    names.emplace_back(setting.name);
  }
  const std::optional<std::string> likely = closest_match(key, names);
  throw invalid(fmt::format("{} is no setting. {}", where,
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

}  // namespace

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

}  // namespace flow
