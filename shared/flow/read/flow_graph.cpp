#include "shared/flow/read/flow_graph.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/flow/keys.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {

FlowGraph::FlowGraph(SourceFile& source, const SyntaxNode& list) : source_(source) {
  list.for_each_member([&](const SyntaxNode& name, const SyntaxNode& /*entry*/) {
    places_.emplace(name.text, flows_.size());
    flows_.push_back({.name = name.text});
  });
  auto vertex = flows_.begin();
  list.for_each_member([&](const SyntaxNode& /*name*/, const SyntaxNode& entry) {
    if (const SyntaxNode* needs = entry.find("needs")) read_needs(*needs, *vertex);
    read_steps(entry, *vertex++);
  });
  for (std::size_t flow = 0; flow < flows_.size(); ++flow) break_cycles(flow);
}

void FlowGraph::read_needs(const SyntaxNode& needs, Vertex& vertex) {
  if (needs.is_null()) return;
  for (const SyntaxNode* name : needs.is_list() ? needs.children : std::vector{&needs}) {
    const auto place = places_.find(name->text);
    if (!name->is_scalar()) {
      source_.report(*name,
                     "'needs' takes names, as in needs: [build]; to give a flow an input, "
                     "run it in a step: {flow: build, input: {...}}");
    } else if (place == places_.end()) {
      source_.report(*name,
                     fmt::format("'needs' names the unknown flow '{}'; {}", excerpt(name->text),
                                 suggest_among(name->text, places_, "flows in this file")));
    } else if (!std::ranges::contains(vertex.needs, place->second, &Link::flow)) {
      vertex.needs.push_back({place->second, name});
      vertex.leads_to.insert(place->second);
    }
  }
}

void FlowGraph::read_steps(const SyntaxNode& owner, Vertex& vertex) {
  if (const SyntaxNode* name = owner.find("name")) vertex.step_names.insert(name->text);
  if (const SyntaxNode* child = owner.find("flow")) {
    const auto place = places_.find(child->text.substr(child->text.starts_with('#') ? 1 : 0));
    if (place != places_.end()) vertex.leads_to.insert(place->second);
  }
  for (const char* key : {"steps", "finally", "parallel"}) {
    const SyntaxNode* steps = owner.find(key);
    if (steps == nullptr) continue;
    for (const SyntaxNode* step : steps->children) read_steps(*step, vertex);
  }
}

// A flow may call itself, as an `if` can end that. But no run can wait for one that waits for it.
void FlowGraph::break_cycles(std::size_t flow) {
  std::vector<Link>& needs = flows_[flow].needs;
  std::map<std::size_t, std::size_t> came_from;
  std::vector<std::size_t> reached;
  for (const Link& need : needs) {
    came_from.emplace(need.flow, flow);
    reached.push_back(need.flow);
  }
  for (std::size_t at = 0; at < reached.size() && !came_from.contains(flow); ++at) {
    for (const std::size_t next : flows_[reached[at]].leads_to) {
      if (came_from.emplace(next, reached[at]).second) reached.push_back(next);
    }
  }
  if (!came_from.contains(flow)) return;
  std::string cycle;
  std::size_t first = flow;
  for (; came_from[first] != flow; first = came_from[first]) {
    cycle.insert(0, fmt::format(" -> {}", flows_[first].name));
  }
  source_.report(*std::ranges::find(needs, first, &Link::flow)->written,
                 fmt::format("'needs' makes a cycle: {} -> {}{}; remove one link",
                             flows_[flow].name, flows_[first].name, excerpt(cycle, 400)));
  needs.clear();
  flows_[flow].leads_to.clear();
}

std::vector<FlowGraph::Link> FlowGraph::all_needs(std::size_t flow) const {
  std::vector<bool> seen(flows_.size());
  std::vector<Link> found;
  collect_needs(flow, seen, found);
  return found;
}

void FlowGraph::collect_needs(std::size_t flow, std::vector<bool>& seen,
                              std::vector<Link>& found) const {
  for (const Link& need : flows_[flow].needs) {
    if (seen[need.flow]) continue;
    seen[need.flow] = true;
    collect_needs(need.flow, seen, found);
    found.push_back(need);
  }
}

}  // namespace flow
