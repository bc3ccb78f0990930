#include "cli/framework/arguments.hpp"

#include <unistd.h>

#include <charconv>
#include <system_error>

#include "cli/render/text.hpp"
#include "shared/error.hpp"
#include "shared/file.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/loader.hpp"
#include "shared/json.hpp"

namespace flow {
namespace {

std::int64_t integer_argument(std::string_view name, const std::string& text,
                              std::int64_t minimum) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, problem] = std::from_chars(text.data(), end, number);
  if (problem != std::errc() || stop != end || number < minimum) {
    throw invalid(std::string(name) + " takes a whole number, " + std::to_string(minimum) +
                  " or more, not '" + text + "'");
  }
  return number;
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

std::string Arguments::required(std::string_view name) const {
  if (!has(name)) throw invalid(std::string(name) + " is required");
  return text(name);
}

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
  if (!is_utf8(text))
    throw invalid(std::string(what) + " must be UTF-8 text; encode other bytes first");
  return text;
}

FlowVersion FlowVersion::parse(std::string_view text) {
  const std::size_t at = text.rfind('@');
  if (at == std::string_view::npos) return {std::string(text), std::nullopt};
  return {std::string(text.substr(0, at)),
          integer_argument("The version after @", std::string(text.substr(at + 1)), 1)};
}

}  // namespace flow
