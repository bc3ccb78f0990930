#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace flow::store {

/// Puts in the stored number for each name such as {run_succeeded}, {step_queued} or
/// {attempt_running}. SQLite uses a partial index only where its condition stands in the query's
/// own text, so these cannot be bound.
std::string with_stored_numbers(std::string_view sql);

template <std::size_t Size>
struct SqlText {
  constexpr SqlText(const char (&text)[Size]) {  // NOLINT(*-c-arrays)
    std::copy_n(text, Size, letters.begin());
  }
  std::array<char, Size> letters{};
};

/// `with_stored_numbers`, done once.
template <SqlText Text>
const std::string& operator""_sql() {
  static const std::string sql = with_stored_numbers(Text.letters.data());
  return sql;
}

}  // namespace flow::store
