#include "daemon/api/whole_run.hpp"

#include <span>

#include "daemon/api/run_view.hpp"
#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/runs/retry.hpp"
#include "daemon/engine/steps/group_output.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/store/checkpoints.hpp"
#include "daemon/store/step_pages.hpp"
#include "daemon/store/steps.hpp"
#include "shared/flow/definition.hpp"

namespace flow {
namespace {

/// The steps in the order in which they were reached, and those that were not in their places.
class StepPager {
 public:
  StepPager(Database& db, const Flow& flow, const RunRecord& run, StepOutputs outputs)
      : flow_(flow),
        run_(run),
        outputs_(outputs),
        keys_(store::steps_of(db, run.key)),
        reached_(flow.all_steps.size()) {
    for (const std::size_t node : store::nodes_reached(db, run.key)) reached_.at(node) = true;
  }

  [[nodiscard]] bool is_done() const { return next_key_ == keys_.size(); }

  std::vector<store::ShownStep> read_page(Database& db) {
    auto page = store::page_of_steps(db, run_.key, std::span(keys_).subspan(next_key_));
    next_key_ += page.size();
    for (store::ShownStep& step : page) {
      if (step.row.phase == Phase::kAwaitingPlace)
        step.row.waiting = wait_for_place(db, step.row.key);
    }
    return page;
  }

  /// Calls `use` for each step of the page that was read last, with the output that `output` gives.
  void show(std::vector<store::ShownStep> page,
            const std::function<Streamed<RawJson>(StepRecord&)>& output,
            const std::function<void(StepView&&)>& use) {
    for (auto& [row, attempts] : page) {
      if (!is_set(row.parent)) show_unreached_before(row.node, Phase::kSkipped, use);
      StepView step = step_view(run_.id, row, attempts);
      if (flow_.all_steps.at(row.node)->continue_on_error) step.continue_on_error = true;
      if (outputs_ == StepOutputs::kAll || row.kind == "approval") step.output = output(row);
      use(std::move(step));
    }
    if (!is_done()) return;
    show_unreached_before(reached_.size(), has_ended(run_.status) ? Phase::kSkipped : Phase::kReady,
                          use);
  }

 private:
  void show_unreached_before(std::size_t node, Phase phase,
                             const std::function<void(StepView&&)>& use) {
    for (; next_node_ < node; ++next_node_) {
      const Step& spec = *flow_.all_steps[next_node_];
      if (reached_[next_node_] || spec.group != nullptr) continue;
      StepRecord row = new_step(run_, spec, 1);
      row.phase = phase;
      StepView step = step_view(run_.id, row, {});
      if (outputs_ == StepOutputs::kAll) step.output.emplace();
      use(std::move(step));
    }
  }

  const Flow& flow_;
  const RunRecord& run_;
  StepOutputs outputs_;
  std::vector<StepKey> keys_;
  std::vector<bool> reached_;
  std::size_t next_key_ = 0;
  std::size_t next_node_ = 0;
};

/// Writes the steps of a large run. It holds one page, and one for each group that it is inside.
struct LargeRun {
  FlowPtr flow;
  RunRecord run;
  ReadLater later;
  StepOutputs outputs;

  void operator()(JsonWriter& out) const {
    std::optional<StepPager> pager;
    later([&](Database& db) { pager.emplace(db, *flow, run, outputs); });
    out.text("[");
    bool is_first = true;
    do {
      std::vector<store::ShownStep> page;
      later([&](Database& db) { page = pager->read_page(db); });
      pager->show(std::move(page), std::bind_front(&LargeRun::output, this), [&](StepView&& step) {
        out.item(std::exchange(is_first, false));
        write_json(out, step);
      });
    } while (out.drain() && !pager->is_done());
    out.text("]");
  }

  [[nodiscard]] Streamed<RawJson> output(const StepRecord& step) const {
    return {{}, [this, &step](JsonWriter& out) { write_output(out, later, *flow, step); }};
  }
};

/// Nothing where they do not fit in a page.
std::optional<std::vector<StepView>> steps_of_small_run(Database& db, const Flow& flow,
                                                        const RunRecord& run, StepOutputs outputs) {
  if (store::has_more_steps_than(db, run.key, store::kStepPageRows)) return std::nullopt;
  StepPager pager(db, flow, run, outputs);
  std::vector<store::ShownStep> page = pager.read_page(db);
  if (!pager.is_done()) return std::nullopt;
  std::vector<StepView> steps;
  pager.show(
      std::move(page),
      [&](const StepRecord& step) {
        return Streamed<RawJson>{{std::string(output_of(db, flow, step).text())}};
      },
      [&](StepView&& step) { steps.push_back(std::move(step)); });
  return steps;
}

}  // namespace

RunView whole_run(Database& db, Catalog& catalog, const RunRecord& run, const Vault* vault,
                  ReadLater later, StepOutputs outputs) {
  const FlowPtr flow = catalog.load(db, run.version);
  RunView view = run_without_steps(db, run, vault);
  if (auto stored = store::checkpoints_since(db, first_of_retries(db, run)); !stored.empty()) {
    view.checkpoints = std::move(stored);
  }
  if (auto steps = steps_of_small_run(db, *flow, run, outputs)) {
    view.steps = Streamed<std::vector<StepView>>{std::move(*steps)};
  } else {
    view.steps =
        Streamed<std::vector<StepView>>{{}, LargeRun{flow, run, std::move(later), outputs}};
  }
  return view;
}

}  // namespace flow
