#include "shared/flow/flow_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "shared/base/error.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/names.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {

FlowPtr FlowFile::find(std::string_view name) const {
  if (name.empty() && flows.size() == 1) return flows.front();
  const auto found = std::ranges::find(flows, name.empty() ? kDefaultFlow : name, &Flow::name);
  return found != flows.end() ? *found : nullptr;
}

FlowPtr FlowFile::get(std::string_view name) const {
  if (FlowPtr found = find(name)) return found;
  throw invalid(why_not_found(name));
}

std::string FlowFile::why_not_found(std::string_view name) const {
  const std::string file = std::filesystem::path(path).filename();
  if (name.empty()) {
    return fmt::format("{0} has several flows and none is '{1}'; name one, as in {0}#{2}", file,
                       kDefaultFlow, flows.front()->name);
  }
  std::vector<std::string_view> names;
  names.reserve(flows.size());
  for (const FlowPtr& each : flows) names.emplace_back(each->name);
  return fmt::format("{} has no flow '{}'; {}", file, excerpt(name),
                     suggest_among(name, names, "flows"));
}

FlowAddress FlowAddress::parse(std::string_view written) {
  const std::size_t mark = written.rfind('#');
  const std::string_view file = written.substr(0, mark);
  const bool names_entry = mark != std::string_view::npos && !written.substr(mark).contains('/') &&
                           (mark == 0 || has_flow_file_extension(file));
  if (!names_entry) return {std::string(written)};
  return {std::string(file), std::string(written.substr(mark + 1))};
}

FlowAddress FlowAddress::of_child(const std::string& parent_path, std::string_view written) {
  FlowAddress child = parse(written);
  child.path =
      child.path.empty()
          ? std::filesystem::path(parent_path)
          : (std::filesystem::path(parent_path).parent_path() / child.path).lexically_normal();
  return child;
}

std::vector<ReachedFlow> reach_flows(std::span<const FlowFile* const> files,
                                     std::string_view name) {
  std::map<std::string_view, const FlowFile*> by_path;
  for (const FlowFile* file : files) by_path.emplace(file->path, file);
  const FlowFile& first = *files.front();
  const FlowPtr root = first.get(first.is_list ? name : "");
  std::vector<ReachedFlow> reached{{&first, root, {first.path, first.is_list ? root->name : ""}}};
  std::set<std::string> seen{reached.front().address.text()};
  for (std::size_t at = 0; at < reached.size(); ++at) {
    const ReachedFlow parent = reached[at];
    for (const Step* step : parent.flow->all_steps) {
      const auto* child = std::get_if<ChildAction>(&step->action);
      if (child == nullptr || child->file.empty()) continue;
      FlowAddress address = FlowAddress::of_child(parent.file->path, child->file);
      if (!seen.insert(address.text()).second) continue;
      const auto file = by_path.find(address.path);
      if (file == by_path.end()) {
        throw invalid(
            fmt::format("Step '{}' runs {}: add it to 'files'", step->name, address.path));
      }
      reached.push_back({file->second, file->second->get(address.name), std::move(address)});
    }
  }
  return reached;
}

std::vector<ReachedFlow> reach_flows(std::span<const FlowFile> files, std::string_view name) {
  std::vector<const FlowFile*> each;
  for (const FlowFile& file : files) each.push_back(&file);
  return reach_flows(each, name);
}

}  // namespace flow
