#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/render/terminal.hpp"

namespace flow {

inline constexpr std::size_t kColumnGap = 2;

/// Holds any text: it is made printable here.
struct Cell {
  Cell(std::string_view content, Colour tint = Colour::kPlain);
  Cell(const std::string& content) : Cell(std::string_view(content)) {}
  Cell(const char* content) : Cell(std::string_view(content)) {}

  /// For characters of our own, each one column wide.
  static Cell drawing(std::string characters, std::size_t columns, Colour tint);

  std::string text;
  Colour colour;
  std::size_t width;
};

Cell status_cell(Status status);

/// Aligned columns. To fit a narrow terminal the widest are cut, then the last are left out, but
/// the first stays whole, as it holds what the user types next. A pipe gets everything.
class Table {
 public:
  /// With no headers there is no header line, as for a list of labels and values.
  explicit Table(const std::vector<std::string_view>& headers = {});

  void add(std::vector<Cell> row);
  /// Puts a column before the last. `cell` is given the number of each row that was added, from 0.
  void insert_column(std::string_view header, const std::function<Cell(std::size_t)>& cell);
  [[nodiscard]] bool empty() const { return rows_.size() == (has_headers_ ? 1 : 0); }
  [[nodiscard]] std::size_t natural_width() const;
  [[nodiscard]] std::string render(const Terminal& terminal) const;

 private:
  [[nodiscard]] std::vector<std::size_t> column_widths(std::size_t limit) const;

  bool has_headers_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace flow
