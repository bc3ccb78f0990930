#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/shell_quote.hpp"
#include "shared/base/time.hpp"

namespace flow {

/// One line of valid UTF-8 that cannot steer a terminal: line ends and tabs become spaces, other
/// control characters go, and bytes that are not UTF-8 become U+FFFD.
std::string printable(std::string_view text);
/// The same, but it keeps newlines and tabs.
std::string printable_lines(std::string_view text);

/// A command's output as a terminal would leave it, in printable lines: with no colours or other
/// escape sequences, and only the last state of a line that was drawn again.
std::string plain_output(std::string_view output);
/// As many whole lines from the end as fit.
std::string_view last_lines(std::string_view text, std::size_t most_bytes);

/// The length of `text` without a last character that is cut short.
std::size_t whole_characters(std::string_view text);

// These three take printable text, and count a terminal's columns.
std::size_t display_width(std::string_view text);
/// Ends with an ellipsis where it had to be cut.
std::string clip(std::string_view text, std::size_t width);
std::vector<std::string> wrap(std::string_view text, std::size_t width);

/// A measured time, rounded for people: "12ms", "1.5s", "3m05s", "2h10m", "3d4h".
std::string format_elapsed(Duration elapsed);
/// "just now", "5m ago", "in 2h". The past is rounded down, and the future to the nearest unit.
std::string format_relative(WallTime time, WallTime now);
/// The same from the present; "-" for none.
std::string relative_time(std::optional<WallTime> time);

/// Bytes, rounded for people.
std::string format_size(std::int64_t size);

/// A bar for each value, from zero to the largest, and a dot where there is none.
std::string sparkline(std::span<const std::optional<std::int64_t>> values);

}  // namespace flow
