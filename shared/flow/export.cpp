#include "shared/flow/export.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "shared/base/json.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/syntax/encoding.hpp"

// yaml-cpp's emitter cannot say how a block scalar ends, and leaves text such as "true" unquoted.
// Either would change the definition.
namespace flow {
namespace {

/// The length of the character at the front if YAML must escape it: a control character, or one
/// that some parsers take for a line end or a byte order mark. Otherwise 0.
std::size_t unprintable_length(std::string_view text) {
  if (is_control(text[0])) return 1;
  if (text.size() >= 2 && text[0] == '\xC2' && static_cast<unsigned char>(text[1]) < 0xA0) return 2;
  for (const std::string_view odd : {"\u2028", "\u2029", "\uFEFF"}) {
    if (text.starts_with(odd)) return odd.size();
  }
  return 0;
}

bool needs_yaml_escapes(std::string_view text, std::string_view allowed = "") {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (unprintable_length(text) > 0 && !allowed.contains(text[0])) return true;
  }
  return false;
}

std::string double_quoted_yaml(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const std::size_t length = unprintable_length(text);
    if (length > 0 || text[0] == '"' || text[0] == '\\') {
      const std::string escaped =
          Json(text.substr(0, std::max<std::size_t>(length, 1))).dump(-1, ' ', true);
      quoted.append(escaped, 1, escaped.size() - 2);
    } else {
      quoted += text[0];
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return quoted + '"';
}

/// Cautious: it also quotes what only other YAML parsers would take for a boolean or a number.
bool can_be_plain_yaml(std::string_view text, bool in_brackets) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"true", "false", "null", "yes", "no", "on", "off", "y", "n"});
  if (text.empty() || text.ends_with(' ') || text.ends_with(':')) return false;
  const auto first = static_cast<unsigned char>(text[0]);
  const bool path = text.starts_with("./") || text.starts_with("../") || first == '/';
  if (std::isalpha(first) == 0 && first < 0x80 && first != '_' && !path) return false;
  const auto is_text = [&](std::string_view word) {
    return std::ranges::equal(word, text, {}, {},
                              [](unsigned char letter) { return std::tolower(letter); });
  };
  if (std::ranges::any_of(kWords, is_text)) return false;
  if (in_brackets && text.find_first_of(",[]{}?:") != std::string_view::npos) return false;
  return !text.contains(": ") && !text.contains(" #");
}

std::string yaml_text(std::string_view text, bool in_brackets) {
  if (needs_yaml_escapes(text)) return double_quoted_yaml(text);
  if (can_be_plain_yaml(text, in_brackets)) return std::string(text);
  const bool single = text.find_first_of("\"\\") != std::string_view::npos && !text.contains('\'');
  return single ? fmt::format("'{}'", text) : double_quoted_yaml(text);
}

std::string yaml_scalar(const Json& value, bool in_brackets) {
  return value.is_string() ? yaml_text(value.get_ref<const std::string&>(), in_brackets)
                           : value.dump();
}

/// Space at either end would need indicators that few people can read.
bool suits_block_scalar(std::string_view text) {
  if (!text.contains('\n') || needs_yaml_escapes(text, "\n\t")) return false;
  if (text.ends_with('\n')) text.remove_suffix(1);
  const auto is_space = [](char letter) {
    return letter == ' ' || letter == '\t' || letter == '\n';
  };
  return !text.empty() && !is_space(text.front()) && !is_space(text.back());
}

/// A short list of scalars on one line; empty for anything else.
std::string bracketed_yaml_list(const Json& value) {
  constexpr std::size_t kLongestLine = 72;
  if (!value.is_array()) return "";
  std::string line;
  for (const Json& item : value) {
    if (item.is_structured() || line.size() > kLongestLine) return "";
    line.append(line.empty() ? "[" : ", ").append(yaml_scalar(item, true));
  }
  return line.size() > kLongestLine ? "" : line + ']';
}

/// The order of keys in the value of `key`, inside a mapping with the given order. Users' own data
/// has none, and is sorted.
KeyList key_order_below(KeyList order, std::string_view key) {
  if (order.data() != kFlowKeys.data() && order.data() != kStepKeys.data()) return {};
  if (key == "steps" || key == "finally" || key == "parallel") return kStepKeys;
  if (key == "inputs") return kInputKeys;
  if (key == "triggers") return kTriggerKeys;
  if (key == "run_limits") return kRunLimitKeys;
  if (key == "resources") return kResourceKeys;
  if (key == "pause") return kPauseKeys;
  return {};
}

class YamlWriter {
 public:
  std::string write(const Json& definition) {
    members(definition, kFlowKeys, 0, true);
    return std::move(text_);
  }

 private:
  /// With `placed`, the first line has been started already.
  void members(const Json& object, KeyList order, std::size_t indent, bool placed) {
    // An input's keys lie one level down, below its name.
    const bool of_inputs = order.data() == kInputKeys.data() && indent == 2;
    std::vector<std::string_view> keys;
    for (auto member = object.begin(); member != object.end(); ++member)
      keys.emplace_back(member.key());
    if (!of_inputs) {
      std::ranges::stable_sort(keys, {},
                               [&](std::string_view key) { return std::ranges::find(order, key); });
    }
    for (const std::string_view key : keys) {
      if (!std::exchange(placed, false)) text_.append(indent, ' ');
      write_key(key, indent);
      write_value(object.at(key), of_inputs ? order : key_order_below(order, key), indent + 2);
    }
  }

  void write_key(std::string_view key, std::size_t indent) {
    constexpr std::size_t kLongestImplicitKey = 1000;
    const std::string written = yaml_text(key, true);
    const bool explicit_form = written.size() > kLongestImplicitKey;
    text_ += explicit_form ? fmt::format("? {}\n{:{}}:", written, "", indent) : written + ':';
  }

  /// Follows a key's colon or an item's dash.
  void write_value(const Json& value, KeyList order, std::size_t indent) {
    if (value.is_string() && suits_block_scalar(value.get_ref<const std::string&>())) {
      write_block_scalar(value.get_ref<const std::string&>(), indent);
    } else if (value.is_primitive() || value.empty()) {
      text_ += fmt::format(" {}\n", yaml_scalar(value, false));
    } else if (value.is_object()) {
      const bool after_dash = text_.ends_with('-');
      text_ += after_dash ? ' ' : '\n';
      members(value, order, indent, after_dash);
    } else if (const std::string line = bracketed_yaml_list(value); !line.empty()) {
      text_ += fmt::format(" {}\n", line);
    } else {
      text_ += '\n';
      for (const Json& item : value) {
        text_.append(indent, ' ').push_back('-');
        write_value(item, order, indent + 2);
      }
    }
  }

  void write_block_scalar(std::string_view text, std::size_t indent) {
    text_ += text.ends_with('\n') ? " |\n" : " |-\n";
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text_.append(line.empty() ? 0 : indent, ' ').append(line).push_back('\n');
      text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
  }

  std::string text_;
};

/// The canonical form spells out every limit, where a person writes only those that apply.
void drop_unused_limits(Json& definition) {
  const auto limits = definition.find("run_limits");
  if (limits == definition.end()) return;
  for (const char* key : {"max_concurrent_runs", "max_runs_per_window", "cooldown_seconds"}) {
    if (limits->value(key, Json()) == 0) limits->erase(key);
  }
  const double usual_window = std::chrono::duration<double>(RunLimits().window).count();
  if (!limits->contains("max_runs_per_window") &&
      limits->value("window_seconds", Json()) == usual_window) {
    limits->erase("window_seconds");
  }
  if (limits->empty()) definition.erase(limits);
}

}  // namespace

std::string to_yaml(const Json& definition) {
  Json shown = definition;
  drop_unused_limits(shown);
  return YamlWriter().write(shown);
}

}  // namespace flow
