#include "shared/flow/graph.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>

#include "shared/base/json.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestGraphDetail = 60;

std::string first_line_of(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  const std::size_t end = text.find('\n');
  const bool more = text.find_first_not_of(" \t\n", end) != std::string_view::npos;
  return excerpt(std::string(text.substr(0, end)) + (more ? " ..." : ""), kLongestGraphDetail);
}

struct ActionSummary {
  std::string operator()(const RunAction& run) const {
    return (run.ready ? "service: " : "run: ") +
           first_line_of(run.script + fmt::format("{}", fmt::join(run.arguments, " ")));
  }
  std::string operator()(const ParallelAction& group) const {
    return group.max_parallel > 0 ? fmt::format("parallel, {} at a time", group.max_parallel)
                                  : "parallel";
  }
  std::string operator()(const ChildAction& child) const {
    return "flow: " +
           first_line_of(child.file.substr(child.file.starts_with('#') ? 1 : 0) + child.name) +
           (child.version ? fmt::format("@{}", *child.version) : "");
  }
  std::string operator()(const ApprovalAction& approval) const {
    return approval.message.empty() ? "approval" : "approval: " + first_line_of(approval.message);
  }
  std::string operator()(const PauseAction& pause) const { return "pause: " + pause.signal; }
  std::string operator()(const SleepAction& sleep) const {
    return "sleep: " + format_duration(sleep.length);
  }
};

/// What a step does and when; the order among steps is the caller's to show.
std::vector<std::string> graph_details(const Step& step) {
  std::vector<std::string> details{std::visit(ActionSummary(), step.action)};
  if (step.for_each)
    details.push_back("for each: " + first_line_of(json_as_text(*step.for_each->items)));
  if (step.condition) details.push_back("if: " + first_line_of(*step.condition));
  if (!step.sources.empty()) {
    details.push_back("sources: " + first_line_of(fmt::format("{}", fmt::join(step.sources, " "))));
  }
  if (step.continue_on_error) details.emplace_back("may fail");
  return details;
}

void draw_step_tree(const std::vector<Step>& steps, const std::string& margin, std::string& text) {
  for (const Step& step : steps) {
    std::vector<std::string> details = graph_details(step);
    std::vector<std::string_view> needs;
    needs.reserve(step.needs.size());
    for (const std::size_t position : step.needs) needs.emplace_back(steps[position].name);
    if (!needs.empty()) details.push_back(fmt::format("needs: {}", fmt::join(needs, ", ")));
    if (!step.next.empty()) details.push_back(fmt::format("next: {}", fmt::join(step.next, ", ")));
    const bool last = &step == &steps.back();
    text += fmt::format("{}{} {}  ({})\n", margin, last ? "└─" : "├─", step.name,
                        fmt::join(details, "; "));
    if (const auto* group = std::get_if<ParallelAction>(&step.action)) {
      draw_step_tree(group->steps, margin + (last ? "   " : "│  "), text);
    }
  }
}

/// Mermaid reads HTML and Markdown in a label, so symbols go as entity codes.
std::string mermaid_text(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool safe =
        byte >= 0x80 || std::isalnum(byte) != 0 || std::string_view(" _-.,:/=@").contains(letter);
    escaped += safe ? std::string(1, letter) : fmt::format("#{};", static_cast<int>(byte));
  }
  return escaped;
}

/// Those that no other of its needs brings with it.
std::vector<std::string> nearest_needs(const Flow& flow) {
  std::vector<std::string> names;
  for (const Step* step : flow.all_steps) {
    if (!step->is_need || !step->needed_by.empty()) continue;
    names.push_back(std::get<ChildAction>(step->action).file.substr(1));
  }
  return names;
}

std::string outline_of(const Flow& flow) {
  const std::vector<std::string> needs = nearest_needs(flow);
  const std::size_t steps = flow.steps.size() - (needs.empty() ? 0 : 1);
  std::vector<std::string> parts;
  if (steps == 1) parts = graph_details(flow.steps.back());
  if (steps > 1) parts.push_back(fmt::format("{} steps", steps));
  if (!needs.empty()) parts.insert(parts.begin(), fmt::format("needs: {}", fmt::join(needs, ", ")));
  return fmt::format("{}", fmt::join(parts, "; "));
}

class MermaidChart {
 public:
  explicit MermaidChart(const Flow& flow) : flow_(flow) {}

  std::string draw() {
    draw_sequence(flow_.steps, 1);
    if (!flow_.finally.empty()) {
      line(1, "subgraph cleanup [\"finally\"]");
      draw_sequence(flow_.finally, 2);
      line(1, "end");
      line(1, fmt::format("s{} -.-> cleanup", flow_.steps.back().index));
    }
    return std::move(text_);
  }

 private:
  void line(std::size_t depth, std::string_view content) {
    text_.append(2 * depth, ' ').append(content).push_back('\n');
  }

  void draw_sequence(const std::vector<Step>& steps, std::size_t depth) {
    for (const Step& step : steps) {
      draw_step(step, depth);
      if (step.position > 0)
        line(depth, fmt::format("s{} --> s{}", steps[step.position - 1].index, step.index));
    }
    for (const Step& step : steps) {
      for (const std::string& name : step.next) {
        line(depth,
             fmt::format("s{} -. goto .-> s{}", step.index, flow_.steps_by_name.at(name)->index));
      }
    }
  }

  void draw_step(const Step& step, std::size_t depth) {
    const auto* group = std::get_if<ParallelAction>(&step.action);
    std::string label = mermaid_text(step.name);
    for (const std::string& detail : graph_details(step)) {
      label += (group != nullptr ? ", " : "<br>") + mermaid_text(detail);
    }
    if (group == nullptr) {
      line(depth, fmt::format("s{}[\"{}\"]", step.index, label));
      return;
    }
    line(depth, fmt::format("subgraph s{} [\"{}\"]", step.index, label));
    for (const Step& inner : group->steps) draw_step(inner, depth + 1);
    for (const Step& inner : group->steps) {
      for (const std::size_t needed : inner.needs) {
        line(depth + 1, fmt::format("s{} --> s{}", group->steps[needed].index, inner.index));
      }
    }
    line(depth, "end");
  }

  const Flow& flow_;
  std::string text_ = "flowchart TD\n";
};

}  // namespace

std::string graph_text(const Flow& flow) {
  std::string text = flow.name + '\n';
  draw_step_tree(flow.steps, "", text);
  if (!flow.finally.empty()) text += "finally\n";
  draw_step_tree(flow.finally, "", text);
  return text;
}

std::string graph_mermaid(const Flow& flow) { return MermaidChart(flow).draw(); }

std::string overview_text(const std::vector<FlowPtr>& flows) {
  std::string text;
  for (const FlowPtr& flow : flows)
    text += fmt::format("{}  ({})\n", flow->name, outline_of(*flow));
  return text;
}

std::string overview_mermaid(const std::vector<FlowPtr>& flows) {
  std::string text = "flowchart TD\n";
  std::map<std::string, std::size_t> places;
  for (const FlowPtr& flow : flows) {
    text += fmt::format("  f{}[\"{}\"]\n", places.size(), mermaid_text(flow->name));
    places.emplace(flow->name, places.size());
  }
  for (const FlowPtr& flow : flows) {
    for (const std::string& need : nearest_needs(*flow)) {
      text += fmt::format("  f{} --> f{}\n", places.at(need), places.at(flow->name));
    }
  }
  return text;
}

std::string summary_of(const Flow& flow) {
  return flow.description.empty() ? outline_of(flow)
                                  : flow.description.substr(0, flow.description.find('\n'));
}

}  // namespace flow
