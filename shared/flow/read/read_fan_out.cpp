#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "shared/base/json.hpp"
#include "shared/flow/read/fields.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxMatrixBytes = std::size_t{16} << 20;

/// Turns a `matrix` into the list that `for_each` would take.
class MatrixReader {
 public:
  explicit MatrixReader(const Field& matrix) : matrix_(matrix) {}

  Data read(const Field& exclude_beside) {
    if (!matrix_.filled()) matrix_.report_not("a mapping, as in {py: [3.11, 3.12]}");
    if (!matrix_.mapping()) return nullptr;
    matrix_.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& values) {
      if (key.text != "exclude" && key.text != "include")
        add_axis(key, matrix_.with(values, key.text));
    });
    if (broken_) return nullptr;
    for (const Field& list : {matrix_["exclude"], exclude_beside}) {
      for (const Field& rule : list.list()) exclude(rule);
    }
    if (axes_.empty()) cells_.clear();
    const std::size_t combinations = cells_.size();
    for (const Field& entry : matrix_["include"].list()) include(entry, combinations);
    if (cells_.empty()) {
      matrix_.report("this matrix has no combinations; give it a list of values, or exclude fewer");
    }
    return std::make_shared<const Json>(std::move(cells_));
  }

 private:
  void refuse(const SyntaxNode& at, std::string message) {
    matrix_.draft().source.report(at, std::move(message));
    broken_ = true;
  }

  void add_axis(const SyntaxNode& key, const Field& values) {
    if (!values.node().is_list() || values.node().children.empty()) {
      return refuse(values.node(),
                    fmt::format("'{}' must be a list of values, as in [a, b]; for a list that is "
                                "known only in the run, use for_each",
                                excerpt(key.text)));
    }
    const Data list = values.template_data();
    if (broken_) return;
    cell_bytes_ += key.text.size() + (dump_json(*list).size() / list->size());
    const std::size_t count = cells_.size() * list->size();
    if (count > kMaxForEachItems || count * cell_bytes_ > kMaxMatrixBytes) {
      return refuse(key, fmt::format("the matrix passes the limit of {} cells or {} MiB; have each "
                                     "one handle a batch of the work",
                                     kMaxForEachItems, kMaxMatrixBytes >> 20));
    }
    axes_[key.text] = list;
    Json grown = Json::array();
    for (const Json& cell : cells_) {
      for (const Json& value : *list) grown.emplace_back(cell)[key.text] = value;
    }
    cells_ = std::move(grown);
  }

  /// 3.11 and "3.11" reach a command as the same text.
  static bool is_same_value(const Json& one, const Json& other) {
    return json_as_text(one) == json_as_text(other);
  }

  bool is_rule(const Field& rule) {
    constexpr std::size_t kMaxComparisons = 10'000'000;
    comparisons_ += cells_.size() * rule.node().children.size();
    if (comparisons_ > kMaxComparisons) {
      rule.draft().source.abandon(rule.node().offset,
                                  "the matrix has too many 'include' and 'exclude' entries for its "
                                  "size; list its combinations in for_each");
    }
    const bool fits = rule.node().is_map() && !rule.node().children.empty();
    if (!fits) rule.report_not("a list of cells, as in [{py: 3.11, db: pg}]");
    return fits;
  }

  /// Only the keys of the matrix itself count.
  [[nodiscard]] bool matches(const Json& cell, const Json& rule) const {
    return std::ranges::all_of(axes_, [&](const auto& axis) {
      return !rule.contains(axis.first) || is_same_value(cell.at(axis.first), rule.at(axis.first));
    });
  }

  void include(const Field& entry, std::size_t combinations) {
    if (!is_rule(entry)) return;
    const Data added = entry.template_data();
    const std::size_t bytes = dump_json(*added).size();
    bool joined = false;
    for (std::size_t at = 0; at < combinations && included_bytes_ <= kMaxMatrixBytes; ++at) {
      if (!matches(cells_[at], *added)) continue;
      cells_[at].update(*added);
      included_bytes_ += bytes;
      joined = true;
    }
    if (included_bytes_ > kMaxMatrixBytes)
      entry.report("this makes the matrix too large; add less");
    if (!joined) cells_.push_back(*added);
  }

  void exclude(const Field& rule) {
    if (!is_rule(rule)) return;
    rule.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
      const auto axis = axes_.find(key.text);
      if (axis == axes_.end()) {
        return refuse(key, fmt::format("the matrix has no '{}'; {}", excerpt(key.text),
                                       suggest_among(key.text, axes_, "keys")));
      }
      const auto same = std::bind_front(is_same_value, to_data(value));
      if (std::ranges::any_of(*axis->second, same)) return;
      refuse(value, fmt::format("this is none of the values of '{}'; write one of {}",
                                excerpt(key.text), excerpt(dump_json(*axis->second))));
    });
    if (broken_) return;
    const Json wanted = to_data(rule.node());
    std::erase_if(cells_.get_ref<Json::array_t&>(),
                  [&](const Json& cell) { return matches(cell, wanted); });
  }

  Field matrix_;
  std::map<std::string, Data> axes_;
  Json cells_ = Json::array({Json::object()});
  std::size_t cell_bytes_ = 0;
  std::size_t included_bytes_ = 0;
  std::size_t comparisons_ = 0;
  bool broken_ = false;
};

Data read_item_list(const Field& items) {
  if (!items.node().is_list() && !items.is_whole_reference()) {
    items.report_not("a list, or one reference to a list such as \"${{ input.regions }}\"");
  } else if (items.node().children.size() > kMaxForEachItems) {
    items.report(fmt::format(
        "'for_each' has more than the limit of {} items; have each item handle a batch of the work",
        kMaxForEachItems));
  }
  return items.template_data();
}

}  // namespace

void read_fan_out(const Field& field, Step& step, std::size_t index) {
  const Field lists = field.at_site({.kind = ReferenceSite::Kind::kItemList, .step = index});
  auto* const group = std::get_if<ParallelAction>(&step.action);
  if (!lists["for_each"] && !lists["matrix"] && group == nullptr) return;
  ForEach loop{.max_parallel = field["max_parallel"].integer(1).value_or(0),
               .fail_fast = field["fail_fast"].boolean().value_or(false)};
  loop.keep_going = field["keep_going"].boolean().value_or(lists["matrix"] && !loop.fail_fast);
  if (loop.keep_going && loop.fail_fast) {
    field["keep_going"].report("'keep_going' and 'fail_fast' are opposites; remove one");
  }
  if (group != nullptr) {
    group->max_parallel = loop.max_parallel;
    group->fail_fast = loop.fail_fast;
    group->keep_going = loop.keep_going;
  }
  if (lists["matrix"] && lists["for_each"]) {
    lists["matrix"].report("a step has 'matrix' or 'for_each'; add the list to the matrix");
  } else if (lists["matrix"]) {
    loop.items = MatrixReader(lists["matrix"]).read(lists["exclude"]);
    step.for_each = loop;
  } else if (lists["for_each"]) {
    loop.items = read_item_list(lists["for_each"]);
    step.for_each = loop;
  }
}

}  // namespace flow
