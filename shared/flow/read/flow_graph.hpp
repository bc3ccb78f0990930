#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "shared/flow/syntax/source.hpp"

namespace flow {

/// Which of the flows under `flows` need or call which. Flows go by their place in the list.
class FlowGraph {
 public:
  struct Link {
    std::size_t flow;
    const SyntaxNode* written;
  };

  /// Reports unknown names, and cycles that would never end.
  FlowGraph(SourceFile& source, const SyntaxNode& list);

  [[nodiscard]] const std::vector<Link>& needs(std::size_t flow) const {
    return flows_[flow].needs;
  }
  /// Directly or through others, each once, and after those that it needs.
  [[nodiscard]] std::vector<Link> all_needs(std::size_t flow) const;
  [[nodiscard]] bool has_step(std::size_t flow, std::string_view name) const {
    return flows_[flow].step_names.contains(name);
  }

 private:
  struct Vertex {
    std::string_view name;
    std::vector<Link> needs;
    std::set<std::size_t> leads_to;  ///< By `needs`, or by a `flow` step.
    std::set<std::string_view> step_names;
  };

  void read_needs(const SyntaxNode& needs, Vertex& vertex);
  void read_steps(const SyntaxNode& owner, Vertex& vertex);
  void break_cycles(std::size_t flow);
  void collect_needs(std::size_t flow, std::vector<bool>& seen, std::vector<Link>& found) const;

  SourceFile& source_;
  std::map<std::string_view, std::size_t> places_;
  std::vector<Vertex> flows_;
};

}  // namespace flow
