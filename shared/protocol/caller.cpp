#include "shared/protocol/caller.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shared/base/error.hpp"
#include "shared/os/program.hpp"

namespace flow {

namespace {

constexpr std::string_view kDotenvMark = "dotenv";

}  // namespace

Caller Caller::current() {
  // A caller in a deleted directory can still run a flow from elsewhere.
  Caller caller{.directory = current_folder()};
  caller.umask = ::umask(0);
  ::umask(caller.umask);
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  caller.open_files = static_cast<std::int64_t>(files.rlim_cur);
  for (char** entry = environ; *entry != nullptr; ++entry) caller.environment.emplace_back(*entry);
  return caller;
}

Caller Caller::baseline() const {
  Caller kept{.dotenv = dotenv};
  for (const std::string name : kBaselineVariables) {
    if (const auto value = variable(name)) kept.environment.push_back((name + '=').append(*value));
  }
  return kept;
}

std::optional<std::string_view> Caller::variable(std::string_view name) const {
  for (const std::string_view entry : environment) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('=')) {
      return entry.substr(name.size() + 1);
    }
  }
  const auto usual = defaults.find(name);
  return usual != defaults.end() ? std::optional<std::string_view>(usual->second) : std::nullopt;
}

// No field can hold a NUL, so NUL ends each one: directory, umask, open-file limit, host, the
// number of arguments, the arguments, the variables. What dotenv files give comes before all that,
// after a first field that no directory can be.
std::string Caller::encode() const {
  std::string bytes;
  const auto put = [&](std::string_view field) { bytes.append(field).push_back('\0'); };
  const auto put_variables = [&](const auto& variables) {
    put(std::to_string(variables.size()));
    for (const auto& [name, value] : variables) {
      put(name);
      put(value);
    }
  };
  if (!defaults.empty() || !dotenv.empty()) {
    put(kDotenvMark);
    put_variables(defaults);
    put(std::to_string(dotenv.size()));
    for (const auto& [key, variables] : dotenv) {
      put(key);
      put_variables(variables);
    }
  }
  put(directory);
  put(std::to_string(umask));
  put(std::to_string(open_files));
  put(needs_host ? "host" : "");
  put(std::to_string(command.size()));
  for (const std::string& argument : command) put(argument);
  for (const std::string& entry : environment) put(entry);
  return bytes;
}

Caller Caller::decode(std::string_view bytes) {
  const auto take = [&] {
    const std::size_t end = bytes.find('\0');
    if (end == std::string_view::npos) throw invalid("'caller' is cut short: only flowctl sets it");
    std::string field(bytes.substr(0, end));
    bytes.remove_prefix(end + 1);
    return field;
  };
  const auto take_number = [&] { return std::strtoul(take().c_str(), nullptr, 10); };
  Caller caller;
  const auto take_variables = [&](auto& variables) {
    for (auto left = take_number(); left > 0; --left) {
      std::string& value = variables[take()];
      value = take();
    }
  };
  caller.directory = take();
  if (caller.directory == kDotenvMark) {
    take_variables(caller.defaults);
    for (auto left = take_number(); left > 0; --left) take_variables(caller.dotenv[take()]);
    caller.directory = take();
  }
  caller.umask = static_cast<mode_t>(take_number());
  caller.open_files = static_cast<std::int64_t>(take_number());
  caller.needs_host = !take().empty();  // Version 1 named a socket here, to the same effect.
  for (auto left = take_number(); left > 0; --left) caller.command.push_back(take());
  while (!bytes.empty()) caller.environment.push_back(take());
  return caller;
}

}  // namespace flow
