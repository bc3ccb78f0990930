#include "daemon/engine/flows/walk.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "daemon/engine/transaction.hpp"
#include "shared/base/error.hpp"
#include "shared/flow/flow_file.hpp"

namespace flow {
namespace {

class FlowWalk {
 public:
  FlowWalk(Transaction& tx, const FlowVisitor& visit) : tx_(tx), visit_(visit) {}

  void start(const Target& target, std::span<const Step* const> steps) {
    const auto calls = [](const Step* step) {
      return std::holds_alternative<ChildAction>(step->action);
    };
    if (std::ranges::any_of(steps, calls))
      follow(target.flow.org, Source::decode(target.source), steps, true);
  }

 private:
  void follow(const std::string& org, const Source& source, std::span<const Step* const> steps,
              bool with_needs) {
    for (const Step* step : steps) {
      const auto* child = std::get_if<ChildAction>(&step->action);
      if (child == nullptr || (step->is_need && !with_needs)) continue;
      if (child->file.empty()) {
        follow_name(org, source, *child);
        continue;
      }
      const FlowAddress address = FlowAddress::of_child(source.path, child->file);
      Source own = source;
      own.path = address.path;
      // What a needed flow needs is among its parent's steps as well.
      enter(org, own, source.children.at(address.text()), !step->is_need);
    }
  }

  void follow_name(const std::string& org, const Source& source, const ChildAction& child) {
    std::optional<Target> target;
    try {
      const FlowRecord flow =
          find_flow(tx_.db, {org, child.name, std::nullopt, source.recorded_place});
      target = find_target(tx_.db, flow, child.version);
    } catch (const Error&) {
      return;  // Its step fails by name, unless it is applied by then.
    }
    enter(target->flow.org, Source::decode(target->source), target->version.key, true);
  }

  void enter(const std::string& org, const Source& source, VersionKey version, bool with_needs) {
    if (!seen_.emplace(source.path, version).second) return;
    const Flow& flow = tx_.definition(version);
    visit_(source, flow);
    follow(org, source, flow.all_steps, with_needs);
  }

  Transaction& tx_;
  const FlowVisitor& visit_;
  std::set<std::pair<std::string, VersionKey>> seen_;
};

}  // namespace

void for_each_flow_below(Transaction& tx, const Target& target, const FlowVisitor& visit) {
  FlowWalk(tx, visit).start(target, tx.definition(target.version.key).all_steps);
}

void for_each_flow_below(Transaction& tx, const Target& target, const Step& step,
                         const FlowVisitor& visit) {
  FlowWalk(tx, visit).start(target, std::array{&step});
}

}  // namespace flow
