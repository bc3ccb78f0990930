#include "daemon/engine/runs/run_options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/flows/walk.hpp"
#include "daemon/engine/runs/definition_changes.hpp"
#include "daemon/engine/transaction.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/keys.hpp"

namespace flow {
namespace {

bool is_approval(const Step* step) { return std::holds_alternative<ApprovalAction>(step->action); }

std::size_t top_position(const Step& step) {
  return step.group != nullptr ? top_position(*step.group) : step.position;
}

class StepSelector {
 public:
  StepSelector(Transaction& tx, const Target& target)
      : tx_(tx), target_(target), flow_(tx.definition(target.version.key)) {}

  void choose(const std::string& name, bool and_later) {
    const Step& step = step_named(flow_, name);
    if (step.in_finally) {
      throw invalid(
          fmt::format("'{}' is in `finally`, which always runs: choose another step", name));
    }
    add_step_and_members(step, kept_);
    if (and_later) add_steps_after(flow_, step, kept_);
  }

  /// Gives a notice for each.
  std::vector<std::string> keep_approvals() {
    const StepNames earlier = steps_before_the_kept();
    refuse_way_around_approval(earlier);
    std::vector<std::string> notices;
    for (const Step* step : flow_.all_steps) {
      if (!earlier.contains(step->name) || kept_.contains(step->name) || !asks(*step)) continue;
      kept_.insert(step->name);
      notices.push_back(fmt::format("Step '{}' runs too, as it asks for an approval", step->name));
    }
    return notices;
  }

  [[nodiscard]] std::vector<bool> left_out() const {
    std::vector<bool> out(flow_.all_steps.size(), true);
    for (const Step* step : flow_.all_steps) {
      if (!step->in_finally && !kept_.contains(step->name)) continue;
      for (const Step* level = step; level != nullptr; level = level->group)
        out[level->index] = false;
    }
    for (const Step* step : flow_.all_steps) {
      if (!out[step->index] && !step->in_finally) require_what_it_reads(*step);
    }
    return out;
  }

 private:
  [[nodiscard]] StepNames steps_before_the_kept() const {
    StepNames earlier;
    std::size_t last_position = 0;
    std::set<const Step*> seen;
    std::vector<const Step*> pending;
    for (const std::string& name : kept_) pending.push_back(flow_.steps_by_name.at(name));
    while (!pending.empty()) {
      const Step* step = pending.back();
      pending.pop_back();
      if (!seen.insert(step).second) continue;
      if (step->group == nullptr) {
        last_position = std::max(last_position, step->position);
        continue;
      }
      pending.push_back(step->group);
      for (const std::size_t position : step->needs) {
        pending.push_back(&std::get<ParallelAction>(step->group->action).steps[position]);
        if (!earlier.contains(pending.back()->name)) add_step_and_members(*pending.back(), earlier);
      }
    }
    for (std::size_t at = 0; at < last_position; ++at)
      add_step_and_members(flow_.steps[at], earlier);
    return earlier;
  }

  /// A `goto` may lead first to an approval further down, and only then back to a chosen step.
  void refuse_way_around_approval(const StepNames& earlier) {
    const auto jumps = std::ranges::find_if(flow_.steps, [&](const Step& step) {
      return earlier.contains(step.name) && !kept_.contains(step.name) && !step.next.empty();
    });
    if (jumps == flow_.steps.end()) return;
    const auto leads_back = [&](const Step& step) {
      return std::ranges::any_of(step.next, [&](const std::string& name) {
        return flow_.steps_by_name.at(name)->position < step.position;
      });
    };
    if (std::ranges::none_of(flow_.steps, leads_back)) return;
    std::size_t first_kept = flow_.steps.size();
    for (const std::string& name : kept_)
      first_kept = std::min(first_kept, top_position(*flow_.steps_by_name.at(name)));
    for (const Step* step : flow_.all_steps) {
      const bool comes_first = earlier.contains(step->name) && top_position(*step) <= first_kept;
      if (step->in_finally || comes_first || !asks(*step)) continue;
      throw invalid(
          fmt::format("Step '{0}' may lead to the approval '{1}' before the chosen "
                      "steps: start with --from {0}",
                      jumps->name, step->name));
    }
  }

  bool asks(const Step& step) {
    bool found = is_approval(&step);
    for_each_flow_below(tx_, target_, step, [&](const Source& /*source*/, const Flow& child) {
      found = found || std::ranges::any_of(child.all_steps, is_approval);
    });
    return found;
  }

  void require_what_it_reads(const Step& reader) const {
    for (const OutputPart& part : reader.reads) {
      const Step& writer = *flow_.all_steps[part.step];
      if (kept_.contains(writer.name)) continue;
      throw invalid(
          fmt::format("Step '{0}' reads the output of '{1}', which is left out: add --only "
                      "{1}, or reuse an earlier run's with `flowctl retry RUN --from {0}`",
                      reader.name, writer.name));
    }
  }

  Transaction& tx_;
  const Target& target_;
  const Flow& flow_;
  StepNames kept_;  ///< Whole, so a group is here only with all its members.
};

bool mentions_arguments(std::string_view script) {
  for (auto at = script.find('$'); at != std::string_view::npos; at = script.find('$', at + 1)) {
    const std::size_t name = script.find_first_not_of("{!", at + 1);
    if (name != std::string_view::npos && std::string_view("@*#123456789").contains(script[name])) {
      return true;
    }
  }
  return script.contains("getopts");
}

/// Another interpreter has its own way to read them.
bool may_read_arguments(const Flow& flow) {
  return flow.shell || std::ranges::any_of(flow.all_steps, [](const Step* step) {
           const auto* run = std::get_if<RunAction>(&step->action);
           return step->shell || mentions_arguments(step->condition.value_or("")) ||
                  (run != nullptr && mentions_arguments(run->script));
         });
}

}  // namespace

std::vector<std::string> fit_options(Transaction& tx, const Target& target, RunOptions& options) {
  const Flow& flow = tx.definition(target.version.key);
  if (!options.arguments.empty() && !may_read_arguments(flow)) {
    throw invalid(fmt::format(
        "The flow '{}' would ignore its arguments: write \"$@\" in the command that is to get them",
        flow.name));
  }
  options.left_out.clear();
  if (options.only.empty() && !options.from) return {};
  StepSelector selector(tx, target);
  for (const std::string& name : options.only) selector.choose(name, false);
  if (options.from) selector.choose(*options.from, true);
  std::vector<std::string> notices = selector.keep_approvals();
  options.left_out = selector.left_out();
  return notices;
}

const Step& step_named(const Flow& definition, const std::string& name) {
  const auto found = definition.steps_by_name.find(name);
  if (found != definition.steps_by_name.end()) return *found->second;
  throw invalid(fmt::format("The flow '{}' has no step '{}'; {}", definition.name, name,
                            suggest_among(name, definition.steps_by_name, "steps")));
}

std::string RunOptions::encode() const {
  if (*this == RunOptions()) return "";
  return dump_json({{"arguments", arguments},
                    {"only", only},
                    {"from", from ? Json(*from) : Json()},
                    {"force", force},
                    {"left_out", left_out}});
}

RunOptions RunOptions::decode(const std::string& text) {
  if (text.empty()) return {};
  const Json json = Json::parse(text);
  return {json.at("arguments"), json.at("only"), optional_string(json, "from"), json.at("force"),
          json.at("left_out")};
}

}  // namespace flow
