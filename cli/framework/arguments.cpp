#include "cli/framework/arguments.hpp"

#include <unistd.h>

#include <system_error>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/loader.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

std::int64_t integer_argument(std::string_view name, const std::string& text,
                              std::int64_t minimum) {
  const auto number = parse_all_as<std::int64_t>(text);
  if (!number || *number < minimum) {
    throw invalid(std::string(name) + " takes a whole number, " + std::to_string(minimum) +
                  " or more, not '" + text + "'");
  }
  return *number;
}

std::string read_argument_file(const std::string& name, const std::string& path) {
  try {
    std::string text =
        path == "-" ? read_all(STDIN_FILENO, kMaxInputBytes) : read_file(path, kMaxInputBytes);
    if (text.size() <= kMaxInputBytes) return text;
  } catch (const std::system_error& error) {
    throw invalid(name + ": " + error.what());
  }
  throw too_large(name + ": " + path + " is over " + std::to_string(kMaxInputBytes >> 20U) +
                  " MiB; pass its path instead of its contents");
}

}  // namespace

void Arguments::add(std::string_view name, std::string value) {
  values_[std::string(name)].push_back(std::move(value));
}

bool Arguments::has(std::string_view name) const { return values_.contains(name); }

const std::vector<std::string>& Arguments::all(std::string_view name) const {
  static const std::vector<std::string> kNone;
  const auto found = values_.find(name);
  return found == values_.end() ? kNone : found->second;
}

std::optional<std::string> Arguments::find(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  return all(name).back();
}

std::string Arguments::text(std::string_view name) const { return find(name).value_or(""); }

std::optional<std::int64_t> Arguments::integer(std::string_view name, std::int64_t minimum) const {
  if (!has(name)) return std::nullopt;
  return integer_argument(name, text(name), minimum);
}

std::optional<Duration> Arguments::duration(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  return duration_argument(name, text(name));
}

Json Arguments::json(std::string_view name) const {
  if (!has(name)) return nullptr;
  const std::string given = text(name);
  if (!given.starts_with('@')) return parse_json(given, name);
  return parse_data(read_argument_file(std::string(name), given.substr(1)),
                    given == "@-" ? "stdin" : given.substr(1));
}

Duration duration_argument(std::string_view name, std::string_view text) {
  try {
    return parse_duration(text);
  } catch (const Error& error) {
    throw invalid(std::string(name) + ": " + error.what());
  }
}

std::string require_utf8(std::string_view what, std::string text) {
  if (find_invalid_utf8(text) != std::string::npos) {
    throw invalid(std::string(what) + " must be UTF-8 text; encode other bytes first");
  }
  return text;
}

FlowVersion flow_version_argument(const std::string& text) {
  if (auto flow = FlowVersion::parse(text)) return std::move(*flow);
  throw invalid("give NAME, or NAME@VERSION with a whole number from 1, not '" + text + "'");
}

}  // namespace flow
