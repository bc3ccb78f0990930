#include "cli/commands/flow_files.hpp"

#include <filesystem>

#include "cli/framework/arguments.hpp"
#include "shared/base/error.hpp"
#include "shared/flow/loader.hpp"
#include "shared/flow/names.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/place.hpp"

namespace flow {
namespace {

std::optional<std::string> from_here(const std::optional<std::string>& path) {
  if (!path) return std::nullopt;
  return std::filesystem::path(*path).lexically_relative(current_folder());
}

std::optional<FlowAddress> listed_flow_named(const std::string& name) {
  const auto path = project_file_here();
  if (!path || !load_flow_files(*path).front().lists(name)) return std::nullopt;
  return FlowAddress{*path, name};
}

}  // namespace

std::optional<std::string> project_file_here() {
  return from_here(nearest_project_file(current_folder()));
}

FlowAddress file_argument(const std::optional<std::string>& word) {
  FlowAddress address = FlowAddress::parse(word.value_or("#"));
  if (word && word->empty()) throw invalid("The file's name is empty: is its variable set?");
  if (address.path.empty()) {
    const auto path = project_file_here();
    if (!path) {
      throw invalid(
          "There is no flow.yaml here or above: name a file, or write one with `flowctl "
          "init`");
    }
    address.path = *path;
  } else if (std::error_code absent;
             !names_flow_file(*word) && !std::filesystem::is_regular_file(*word, absent)) {
    return listed_flow_named(*word).value_or(address);
  }
  return address;
}

std::vector<FlowAddress> file_arguments(const std::vector<std::string>& words) {
  std::vector<FlowAddress> addresses;
  if (words.empty()) addresses.push_back(file_argument(std::nullopt));
  for (const std::string& word : words) addresses.push_back(file_argument(word));
  return addresses;
}

std::optional<FlowAddress> own_flow_named(const std::string& name) {
  const auto file = from_here(nearest_flow_file(current_folder(), name));
  try {
    if (auto listed = listed_flow_named(name)) return listed;
  } catch (const Error&) {
    if (!file) throw;
  }
  return file ? std::optional(FlowAddress{*file}) : std::nullopt;
}

std::vector<FlowPtr> flows_at(const FlowAddress& address, const FlowFile& file) {
  return address.name.empty() ? file.flows : std::vector{file.get(address.name)};
}

std::vector<SentFile> files_to_send(const std::vector<FlowFile>& files, const std::string& name) {
  std::vector<SentFile> list;
  list.reserve(files.size());
  for (const FlowFile& file : files)
    list.push_back({require_utf8("A flow's path", file.path), file.text});
  if (files.front().is_list && !name.empty()) list.front().flow = name;
  return list;
}

std::vector<SentFile> files_to_send(const FlowAddress& address) {
  const std::vector<FlowFile> files = load_flow_files(address.path);
  return files_to_send(files, address.name.empty() ? "" : files.front().get(address.name)->name);
}

}  // namespace flow
