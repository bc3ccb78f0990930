#include "shared/flow/read/flow_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "shared/flow/definition.hpp"
#include "shared/flow/hints.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/read/flow_graph.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

/// They say what one flow is or does, and so cannot be a default.
constexpr auto kKeysOfOneFlow =
    std::to_array<std::string_view>({"name", "triggers", "steps", "finally", "output"});
/// An entry adds to these defaults, key by key. It replaces any other.
constexpr auto kMergedKeys = std::to_array<std::string_view>(
    {"env", "inputs", "resources", "retry", "run_limits", "secrets"});
constexpr auto kGroupKeys =
    std::to_array<std::string_view>({"max_parallel", "fail_fast", "keep_going"});

KeyList flow_entry_keys() {
  static const std::vector<std::string_view> keys = [] {
    std::vector<std::string_view> all(kFlowKeys.begin(), kFlowKeys.end());
    for (const std::string_view key : kStepKeys) {
      if (!lists_key(kFlowKeys, key)) all.push_back(key);
    }
    for (const char* key : {"name", "project", "flows", "next"}) std::erase(all, key);
    return all;
  }();
  return keys;
}

class FlowListExpander {
 public:
  FlowListExpander(SourceFile& source, const SyntaxNode& root)
      : source_(source), root_(root), list_(*root.find("flows")), graph_(source, list_) {}

  std::vector<const SyntaxNode*> expand() {
    read_defaults();
    list_.for_each_member(
        [&](const SyntaxNode& name, const SyntaxNode& value) { add_entry(name, value); });
    std::vector<const SyntaxNode*> flows;
    flows.reserve(entries_.size());
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      put_needs_first(index);
      flows.push_back(entries_[index].flow);
    }
    return flows;
  }

 private:
  using Kind = SyntaxNode::Kind;

  struct Entry {
    const SyntaxNode* name;
    SyntaxNode* flow;
    SyntaxNode* needs_group;
  };

  SyntaxNode& make(Kind kind, const SyntaxNode& at) { return source_.add_node(kind, at.offset); }

  const SyntaxNode& text(std::string value, const SyntaxNode& at) {
    return source_.add_node(Kind::kString, at.offset, std::move(value));
  }

  static void put(SyntaxNode& map, const SyntaxNode& key, const SyntaxNode& value) {
    for (std::size_t at = 0; at < map.children.size(); at += 2) {
      if (map.children[at]->text != key.text) continue;
      map.children[at] = &key;
      map.children[at + 1] = &value;
      return;
    }
    map.children.insert(map.children.end(), {&key, &value});
  }

  void put(SyntaxNode& map, std::string_view key, const SyntaxNode& value) {
    put(map, text(std::string(key), value), value);
  }

  void report_unknown(const SyntaxNode& key, const KeyPlace& place) {
    source_.report(
        key, fmt::format("unknown key '{}'; {}", excerpt(key.text), suggest_key(key.text, place)));
  }

  void read_defaults() {
    std::vector<std::string_view> known(kFlowKeys.begin(), kFlowKeys.end());
    std::erase_if(known, [](std::string_view key) { return lists_key(kKeysOfOneFlow, key); });
    root_.for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
      if (key.text == "flows" || key.text == "description" || is_ignored_key(key.text)) return;
      if (lists_key(known, key.text)) return put(defaults_, key, value);
      if (!lists_key(kKeysOfOneFlow, key.text)) return report_unknown(key, {root_, known});
      source_.report(key, key.text == "name"
                              ? "each flow is named by its key under 'flows'; remove 'name'"
                              : fmt::format("'{}' belongs to one flow; move it into an entry "
                                            "under 'flows'",
                                            key.text));
    });
  }

  const SyntaxNode& over_default(std::string_view key, const SyntaxNode& own) {
    const SyntaxNode* usual = defaults_.find(key);
    if (usual == nullptr || !lists_key(kMergedKeys, key) || usual->kind != own.kind ||
        own.is_scalar()) {
      return own;  // NOLINT(bugprone-return-const-ref-from-parameter): the document owns it.
    }
    SyntaxNode& merged = make(own.kind, own);
    merged.children = own.children;
    if (own.is_list()) merged.children.append_range(usual->children);
    std::set<std::string_view> stated;
    own.for_each_member(
        [&](const SyntaxNode& name, const SyntaxNode& /*value*/) { stated.insert(name.text); });
    usual->for_each_member([&](const SyntaxNode& name, const SyntaxNode& value) {
      if (!stated.contains(name.text))
        merged.children.insert(merged.children.end(), {&name, &value});
    });
    return merged;
  }

  /// A command alone is short for {run: COMMAND}.
  const SyntaxNode& as_mapping(const SyntaxNode& name, const SyntaxNode& value) {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the document owns it.
    if (value.is_map()) return value;
    const auto* first = value.children.empty() ? nullptr : value.children.front();
    const bool lists_steps = first != nullptr && (!first->is_scalar() || first->text.contains(' '));
    SyntaxNode& mapping = make(Kind::kMap, value);
    if (lists_steps) {
      source_.report(value,
                     "a list here is one program and its arguments; for several commands, "
                     "write steps: [{run: COMMAND}, {run: COMMAND}]");
    } else if (!value.is_null()) {
      put(mapping, "run", value);
    }
    if (value.is_null()) report_idle(name);
    return mapping;
  }

  void report_idle(const SyntaxNode& name) {
    source_.report(name,
                   fmt::format("the flow '{}' does nothing; give it 'run', 'steps' or 'needs'",
                               excerpt(name.text)));
  }

  void add_entry(const SyntaxNode& name, const SyntaxNode& value) {
    if (name.text.find_first_of("[]'#") != std::string::npos) {
      source_.report(name, "the name of a flow under 'flows' cannot hold [, ], ' or #; use -");
    }
    const Entry& entry =
        entries_.emplace_back(&name, &make(Kind::kMap, name), &make(Kind::kMap, name));
    entry.flow->children = defaults_.children;
    put(*entry.flow, "name", name);
    SyntaxNode& step = make(Kind::kMap, value);
    const SyntaxNode& written = as_mapping(name, value);
    const bool understood = share_out_keys(written, entry, step);
    if (!step.children.empty()) {
      make_only_step(step, entry);
    } else if (written.find("steps") == nullptr && graph_.needs(entries_.size() - 1).empty()) {
      if (understood && value.is_map() && !source_.has_problems()) report_idle(name);
      // The later passes then have nothing more to say of it.
      put(step, "run", text("true", name));
      make_only_step(step, entry);
    }
  }

  /// Gives each key to the flow, to its only step or to the group of its needs.
  bool share_out_keys(const SyntaxNode& written, const Entry& entry, SyntaxNode& step) {
    const auto has = [&](std::string_view key) { return written.find(key) != nullptr; };
    const bool is_step = !has("steps") && std::ranges::any_of(kActionKeys, has);
    const bool fans_out = std::ranges::any_of(company_of_step_key("keep_going"), has);
    const bool understood = all_keys_known(written);
    written.for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
      if (key.text == "needs" || !lists_key(flow_entry_keys(), key.text)) return;
      const bool suits_step = is_step && lists_key(kStepKeys, key.text);
      if (lists_key(kGroupKeys, key.text) && has("needs") && !fans_out) {
        put(*entry.needs_group, key, value);
      } else if (lists_key(kFlowKeys, key.text) && (!suits_step || has("finally"))) {
        put(*entry.flow, key, over_default(key.text, value));
        if (suits_step && (has("flow") || has("parallel"))) repeat_for_child(step, key, value);
      } else if (suits_step) {
        put(step, key, value);
      } else if (understood) {
        source_.report(key, fmt::format("'{}' belongs on a step; {}", key.text,
                                        has("steps") ? "move it to one under 'steps'"
                                                     : "add 'run' beside it"));
      }
    });
    return understood;
  }

  /// Beside `finally` a setting is the flow's, but a child run takes these two only from a step.
  void repeat_for_child(SyntaxNode& step, const SyntaxNode& key, const SyntaxNode& value) {
    if (key.text == "retry") put(step, key, value);
    if (key.text != "env" || !value.is_map()) return;
    SyntaxNode& env = make(Kind::kMap, value);
    value.for_each_member([&](const SyntaxNode& name, const SyntaxNode& stated) {
      // One that extends its own variable must not do so twice.
      const std::string own = fmt::format("${{{{ env.{} }}}}", name.text);
      const bool extends = stated.text.contains("env." + name.text);
      env.children.insert(env.children.end(), {&name, extends ? &text(own, stated) : &stated});
    });
    put(step, key, env);
  }

  bool all_keys_known(const SyntaxNode& written) {
    bool all = true;
    written.for_each_member([&](const SyntaxNode& key, const SyntaxNode& /*value*/) {
      if (lists_key(flow_entry_keys(), key.text)) return;
      all = false;
      if (key.text != "name") return report_unknown(key, {written, flow_entry_keys()});
      source_.report(key, "a flow is named by its key under 'flows'; did you mean 'description'?");
    });
    return all;
  }

  void make_only_step(SyntaxNode& step, const Entry& entry) {
    put(step, "name", *entry.name);
    SyntaxNode& steps = make(Kind::kList, step);
    steps.children = {&step};
    put(*entry.flow, "steps", steps);
    if (entry.flow->find("output") != nullptr || source_.has_problems()) return;
    put(*entry.flow, "output",
        text(fmt::format("${{{{ steps['{}'].output }}}}", entry.name->text), step));
  }

  const SyntaxNode& name_of_need(std::size_t needing, const FlowGraph::Link& need) {
    const std::string& name = entries_[need.flow].name->text;
    const bool taken = name == kNeedsStep || graph_.has_step(needing, name);
    return text((taken ? "needs:" : "") + name, *need.written);
  }

  const SyntaxNode& step_for_need(std::size_t needing, const FlowGraph::Link& need) {
    const SyntaxNode& at = *need.written;
    SyntaxNode& step = make(Kind::kMap, at);
    put(step, "name", name_of_need(needing, need));
    put(step, "flow", text('#' + entries_[need.flow].name->text, at));
    SyntaxNode& earlier = make(Kind::kList, at);
    for (const FlowGraph::Link& inner : graph_.needs(need.flow)) {
      earlier.children.push_back(&name_of_need(needing, inner));
    }
    put(step, "needs", earlier);
    spend(earlier.children.size() + 1);
    const SyntaxNode* own = entries_[needing].flow->find("inputs");
    const SyntaxNode* wanted = entries_[need.flow].flow->find("inputs");
    if (own != nullptr && wanted != nullptr) put(step, "input", shared_inputs(*own, *wanted, at));
    return step;
  }

  const SyntaxNode& shared_inputs(const SyntaxNode& own, const SyntaxNode& wanted,
                                  const SyntaxNode& at) {
    SyntaxNode& input = make(Kind::kMap, at);
    spend(own.children.size() + wanted.children.size());
    wanted.for_each_member([&](const SyntaxNode& name, const SyntaxNode& /*declared*/) {
      if (own.find(name.text) == nullptr) return;
      put(input, name.text, text(fmt::format("${{{{ input['{}'] }}}}", name.text), at));
    });
    return input;
  }

  void put_needs_first(std::size_t index) {
    const std::vector<FlowGraph::Link> needs = graph_.all_needs(index);
    if (needs.empty()) return;
    const Entry& entry = entries_[index];
    SyntaxNode& members = make(Kind::kList, *entry.name);
    for (const auto& need : needs) members.children.push_back(&step_for_need(index, need));
    put(*entry.needs_group, "name", text(std::string(kNeedsStep), *entry.name));
    put(*entry.needs_group, "parallel", members);
    SyntaxNode& steps = make(Kind::kList, *entry.name);
    steps.children = {entry.needs_group};
    const SyntaxNode* own = entry.flow->find("steps");
    if (own != nullptr && !own->is_list()) return;  // Reading it says what is wrong.
    if (own != nullptr) steps.children.append_range(own->children);
    put(*entry.flow, "steps", steps);
  }

  void spend(std::size_t links) {
    links_ += links;
    if (links_ <= kMaxNeedLinks) return;
    source_.abandon(list_.offset, fmt::format("these flows need each other in more than {} ways, "
                                              "counting indirect ones; split the file",
                                              kMaxNeedLinks));
  }

  SourceFile& source_;
  const SyntaxNode& root_;
  const SyntaxNode& list_;
  FlowGraph graph_;
  SyntaxNode defaults_{.kind = Kind::kMap};
  std::vector<Entry> entries_;
  std::size_t links_ = 0;
};

}  // namespace

std::vector<const SyntaxNode*> expand_flow_list(SourceFile& source, const SyntaxNode& root) {
  const SyntaxNode& list = *root.find("flows");
  if (!list.is_map() || list.children.empty()) {
    source.abandon(list.offset, "'flows' maps names to flows, as in flows: {test: make test}");
  }
  if (list.children.size() / 2 > kMaxListedFlows) {
    source.abandon(list.offset, fmt::format("this has more than the limit of {} flows; split the "
                                            "file",
                                            kMaxListedFlows));
  }
  return FlowListExpander(source, root).expand();
}

}  // namespace flow
