#include "cli/render/timeline.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "cli/render/describe.hpp"
#include "cli/render/table.hpp"
#include "cli/render/text.hpp"

namespace flow {
namespace {

constexpr std::size_t kShortestBar = 10;
constexpr std::size_t kLongestBar = 40;

/// Of its last attempt, where that used enough to be worth a look.
std::string resource_note(const StepView& step) {
  constexpr std::int64_t kNotableMemory = std::int64_t{64} << 20;
  if (step.attempts.empty()) return "";
  const Duration cpu(step.attempts.back().cpu_ms.value_or(0));
  const std::int64_t memory = step.attempts.back().peak_memory_bytes.value_or(0);
  if (cpu < std::chrono::seconds(1) && memory < kNotableMemory) return "";
  return format_elapsed(cpu) + " CPU, " + format_size(memory);
}

std::string step_note(const StepView& step) {
  std::vector<std::string> notes;
  if (step.reused) notes.emplace_back("reused");
  if (step.cached) notes.emplace_back("up to date");
  if (!step.why_it_ran.empty()) notes.push_back(step.why_it_ran);
  if (step.visit > 1) notes.push_back("visit " + std::to_string(step.visit));
  if (step.progress) notes.push_back(describe_progress(*step.progress));
  if (step.attempts.size() > 1) notes.push_back(std::to_string(step.attempts.size()) + " attempts");
  if (const std::string job = describe_job(step); !job.empty()) notes.push_back(job);
  if (!step.child_run_id.empty()) notes.push_back("run " + step.child_run_id);
  if (step.kind == "approval" && !step.error) {
    const std::string by = step.output.or_empty().as<DecisionView>().by;
    if (!by.empty()) notes.push_back("by " + by);
  }
  if (const std::string use = resource_note(step); !use.empty()) notes.push_back(use);
  return list_some(notes);
}

class StepTree {
 public:
  StepTree(const ChildFetcher& fetch_child, const Terminal& terminal, const std::string& invocation,
           WallTime now)
      : fetch_child_(fetch_child), terminal_(terminal), invocation_(invocation), now_(now) {}

  void add_run(const RunView& run, const std::string& indent, const std::string& path) {
    Families families;
    for (const StepView& step : run.steps.or_empty()) families[step.parent].push_back(&step);
    // What a needed flow needs is shown once, where it ran.
    std::erase_if(families[std::nullopt], [&](const StepView* step) {
      return !path.empty() && is_needs_group(*step) && step->id &&
             std::ranges::all_of(families[step->id],
                                 [](const StepView* need) { return is_met_need(*need); });
    });
    add_family(families, std::nullopt, indent, path);
  }

  [[nodiscard]] Table table() const {
    Table table({"STEP", "STATUS", "TIME", ""});
    for (const Row& row : rows_) {
      std::vector<Cell> cells;
      cells.reserve(5);  // With a bar.
      cells.emplace_back(row.name);
      cells.push_back(status_cell(row.status));
      cells.emplace_back(row.start ? format_elapsed(row.length) : "-");
      cells.emplace_back(row.note);
      table.add(std::move(cells));
    }
    return table;
  }

  void add_bars(Table& table, WallTime from, WallTime to, std::size_t width) const {
    table.insert_column("TIMELINE", [&](std::size_t index) {
      const Row& row = rows_[index];
      return Cell::drawing(bar(row, from, to, width), row.start ? width : 0,
                           status_colour(row.status));
    });
  }

  [[nodiscard]] const std::string& remarks() const { return remarks_; }

 private:
  using Parent = std::optional<std::int64_t>;
  using Families = std::map<Parent, std::vector<const StepView*>>;

  struct Row {
    std::string name;
    Status status;
    std::optional<WallTime> start;
    Duration length;
    std::string note;
  };

  void add_family(const Families& families, Parent parent, const std::string& indent,
                  const std::string& path) {
    const auto family = families.find(parent);
    if (family == families.end()) return;
    const bool top = !parent && path.empty();
    for (const StepView* step : family->second) {
      const bool last = step == family->second.back();
      const std::string& name = step->name;
      const std::string branch = top ? "" : indent + (last ? "└ " : "├ ");
      rows_.push_back({branch + name + (step->item.empty() ? "" : " (" + step->item + ')'),
                       step->status, step->started_at, elapsed_of(*step, now_).value_or(Duration{}),
                       step_note(*step)});
      add_remarks(*step, path + name);
      const std::string below = top ? "" : indent + (last ? "  " : "│ ");
      if (step->id) add_family(families, step->id, below, path);
      if (!step->child_run_id.empty() && !is_met_need(*step)) {
        add_run(fetch_child_(step->child_run_id), below, path + name + '/');
      }
    }
  }

  void add_remarks(const StepView& step, const std::string& label) {
    for (const AttemptView& attempt : step.attempts) {
      if (attempt.status != Status::kFailed) continue;
      remark(label + ", attempt " + std::to_string(attempt.number) + ": " +
             describe_error(attempt.error));
    }

    if (step.status == Status::kFailed && step.attempts.empty() && !step.progress) {
      remark(label + ": " + describe_error(step.error));
    }
    if (step.status == Status::kRetrying || step.waiting) {
      remark(label + ": " + describe_wait(step, now_));
      for (const std::string& command : resume_commands(step, invocation_)) {
        remarks_ += "    " + printable(command) + '\n';
      }
    }
  }

  void remark(const std::string& line) { remarks_ += terminal_.fold(line) + '\n'; }

  static std::string bar(const Row& row, WallTime from, WallTime to, std::size_t width) {
    if (!row.start) return "";
    const auto column = [&](WallTime time) {
      const auto whole = std::max<std::int64_t>((to - from).count(), 1);
      const auto part = std::clamp<std::int64_t>((time - from).count(), 0, whole);
      return static_cast<std::size_t>(part) * width / static_cast<std::size_t>(whole);
    };
    const std::size_t first = std::min(column(*row.start), width - 1);
    const std::size_t end = std::max(column(*row.start + row.length), first + 1);
    std::string text;
    text.reserve(width * std::string_view("━").size());
    for (std::size_t i = 0; i < width; ++i) text += i >= first && i < end ? "━" : "·";
    return text;
  }

  const ChildFetcher& fetch_child_;
  Terminal terminal_;
  const std::string& invocation_;
  WallTime now_;
  std::vector<Row> rows_;
  std::string remarks_;
};

}  // namespace

std::string render_timeline(const RunView& run, const ChildFetcher& fetch_child,
                            const Terminal& terminal, const std::string& invocation, WallTime now) {
  StepTree tree(fetch_child, terminal, invocation, now);
  tree.add_run(run, "", "");
  const WallTime from = run.started_at.value_or(now);
  const WallTime to = run.finished_at.value_or(now);
  const std::size_t width = terminal.width == 0 ? 100 : terminal.width;
  Table table = tree.table();
  // A further column also needs a gap before it.
  const std::size_t spare = width - std::min(width, table.natural_width() + kColumnGap);
  if (spare >= kShortestBar) tree.add_bars(table, from, to, std::min(spare, kLongestBar));
  const std::string text = table.render(terminal);
  return tree.remarks().empty() ? text : text + '\n' + tree.remarks();
}

}  // namespace flow
