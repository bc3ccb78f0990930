#include "cli/render/table.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/render/text.hpp"
#include "shared/protocol/run.hpp"

namespace flow {
namespace {

constexpr std::size_t kNarrowestCutColumn = 16;

std::size_t table_width(const std::vector<std::size_t>& widths) {
  return std::accumulate(widths.begin(), widths.end(), (widths.size() - 1) * kColumnGap);
}

}  // namespace

Cell::Cell(std::string_view content, Colour tint)
    : text(printable(content)), colour(tint), width(display_width(text)) {}

Cell Cell::drawing(std::string characters, std::size_t columns, Colour tint) {
  Cell cell("", tint);
  cell.text = std::move(characters);
  cell.width = columns;
  return cell;
}

Cell status_cell(Status status) { return {name_of(status), status_colour(status)}; }

Table::Table(const std::vector<std::string_view>& headers) : has_headers_(!headers.empty()) {
  if (!has_headers_) return;
  rows_.emplace_back();
  for (const std::string_view header : headers) rows_.back().emplace_back(header, Colour::kBold);
}

void Table::add(std::vector<Cell> row) { rows_.push_back(std::move(row)); }

void Table::insert_column(std::string_view header, const std::function<Cell(std::size_t)>& cell) {
  const std::size_t first = has_headers_ ? 1 : 0;
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    rows_[row].insert(rows_[row].end() - 1,
                      row < first ? Cell(header, Colour::kBold) : cell(row - first));
  }
}

std::vector<std::size_t> Table::column_widths(std::size_t limit) const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths[i] = std::max(widths[i], row[i].width);
    }
  }
  if (limit == 0) return widths;
  for (std::size_t i = 1; i < widths.size(); ++i) widths[i] = std::min(widths[i], limit);
  for (; widths.size() > 1; widths.pop_back()) {
    std::vector<std::size_t> cut = widths;
    while (table_width(cut) > limit) {
      std::size_t& widest = *std::max_element(cut.begin() + 1, cut.end());
      if (widest <= kNarrowestCutColumn) break;
      --widest;
    }
    if (table_width(cut) <= limit) return cut;
  }
  return widths;
}

std::size_t Table::natural_width() const { return table_width(column_widths(0)); }

std::string Table::render(const Terminal& terminal) const {
  const std::vector<std::size_t> widths = column_widths(terminal.width);
  std::string text;
  for (const auto& row : rows_) {
    std::size_t padding = 0;  // Owed, and paid only before more text: no line ends in spaces.
    for (std::size_t i = 0; i < std::min(row.size(), widths.size()); ++i) {
      const bool fits = row[i].width <= widths[i];
      const std::string cut = fits ? "" : clip(row[i].text, widths[i]);
      const std::string& shown = fits ? row[i].text : cut;
      if (!shown.empty()) text.append(std::exchange(padding, 0), ' ');
      text += terminal.paint(shown, row[i].colour);
      padding += widths[i] - (fits ? row[i].width : display_width(shown)) + kColumnGap;
    }
    text += '\n';
  }
  return text;
}

}  // namespace flow
