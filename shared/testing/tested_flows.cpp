#include "shared/testing/tested_flows.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "shared/flow/keys.hpp"
#include "shared/flow/loader.hpp"
#include "shared/protocol/place.hpp"

namespace flow {
namespace {

NamedStep locate_in_own_flow(const Step& step) {
  NamedStep named{.step = &step};
  for (const Step* level = &step; level != nullptr; level = level->group) {
    named.top = level;
    named.loops += level->for_each ? 1 : 0;
  }
  return named;
}

}  // namespace

TestedFlows::TestedFlows(std::vector<FlowFile> files) {
  const std::string path = files.front().path;
  add(std::move(files));
  first_ = files_.at(path);
}

void TestedFlows::add(std::vector<FlowFile> files) {
  std::vector<const FlowFile*> added;
  for (FlowFile& file : files) {
    auto kept = std::make_shared<const FlowFile>(std::move(file));
    if (files_.emplace(kept->path, kept).second) added.push_back(kept.get());
  }
  for (const FlowFile* file : added) {
    all_.append_range(file->flows);
    for (const FlowPtr& flow : file->flows) {
      for (const Step* step : flow->all_steps) {
        const auto* child = std::get_if<ChildAction>(&step->action);
        if (child != nullptr && child->file.empty()) add_named(file->path, child->name);
      }
    }
  }
}

void TestedFlows::add_named(const std::string& parent_path, const std::string& name) {
  if (name.contains('/') || named_.contains({parent_path, name})) return;
  const std::string folder = std::filesystem::path(parent_path).parent_path();
  const auto find_in = [&](const std::optional<std::string>& path, bool listed) {
    if (!path) return false;
    if (!files_.contains(*path)) add(load_flow_files(*path));
    if (listed && !files_.at(*path)->lists(name)) return false;
    named_[{parent_path, name}] = {*path, listed ? name : ""};
    return true;
  };
  if (!find_in(nearest_project_file(folder), true)) find_in(nearest_flow_file(folder, name), false);
}

std::optional<TestedFlow> TestedFlows::child_of(const std::string& parent_path,
                                                const ChildAction& action) const {
  const auto named = named_.find({parent_path, action.name});
  if (action.file.empty() && named == named_.end()) return std::nullopt;
  const FlowAddress address =
      action.file.empty() ? named->second : FlowAddress::of_child(parent_path, action.file);
  const auto& file = files_.at(address.path);
  const FlowPtr flow = file->find(address.name);
  return flow ? std::optional(TestedFlow{file, flow}) : std::nullopt;
}

std::optional<NamedStep> TestedFlows::find_step(const TestedFlow& in, std::string_view path) const {
  const auto& steps = in.flow->steps_by_name;
  if (const auto own = steps.find(path); own != steps.end())
    return locate_in_own_flow(*own->second);
  // A step's own name may hold a slash.
  for (std::size_t at = 0; (at = path.find('/', at + 1)) != std::string_view::npos;) {
    const auto parent = steps.find(path.substr(0, at));
    const auto* action =
        parent != steps.end() ? std::get_if<ChildAction>(&parent->second->action) : nullptr;
    if (action == nullptr) continue;
    const auto child = child_of(in.file->path, *action);
    const auto inner = child ? find_step(*child, path.substr(at + 1)) : std::nullopt;
    if (!inner) return std::nullopt;
    const NamedStep outer = locate_in_own_flow(*parent->second);
    return NamedStep{inner->step, outer.top, outer.loops + inner->loops};
  }
  return std::nullopt;
}

std::string TestedFlows::suggest_step(const TestedFlow& in, std::string_view path) const {
  constexpr std::size_t kMostOffered = 2'000;
  std::map<std::string, const Step*> known(in.flow->steps_by_name.begin(),
                                           in.flow->steps_by_name.end());
  for (const Step* step : in.flow->all_steps) {
    const auto* action = std::get_if<ChildAction>(&step->action);
    const auto child = action != nullptr ? child_of(in.file->path, *action) : std::nullopt;
    if (!child || known.size() > kMostOffered) continue;
    for (const auto& [name, inner] : child->flow->steps_by_name) {
      if (name == path) return fmt::format("did you mean '{}/{}'?", step->name, name);
      known.emplace(step->name + '/' + name, inner);
    }
  }
  return suggest_among(path, known, "steps");
}

}  // namespace flow
