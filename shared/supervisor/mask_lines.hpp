#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/supervisor/attempt.hpp"

// Lines of the form `::add-mask::VALUE`, by which a command asks that a value be masked. The form
// is GitHub's, whose runner needs to see the line too.
namespace flow {

/// What a log shows in place of one.
inline constexpr std::string_view kHiddenMaskLine = "::add-mask::***\n";

inline constexpr std::size_t kLongestMaskLine = kMaxMaskBytes + kHiddenMaskLine.size();

/// One of the two is set.
struct OutputPiece {
  std::string_view text;
  std::string mask_line;
};

/// Takes the mask lines out of a stream, however that is split. Blanks may come before one.
class MaskLineFinder {
 public:
  /// For stdout and stderr in one. An unfinished line of the other may then come before a mask
  /// line, so one counts wherever it starts, and is given a line of its own.
  void expect_joined_streams() { joined_ = true; }

  /// The pieces may point into `bytes`. What may become a mask line is held back. One that
  /// has passed kLongestMaskLine is given as far as it has come.
  void feed(std::string_view bytes, std::vector<OutputPiece>& pieces);
  void finish(std::vector<OutputPiece>& pieces);

 private:
  [[nodiscard]] bool starts_line(std::string_view bytes, std::size_t at) const;
  /// Where the first mask line starts, or may start. The size where none does.
  [[nodiscard]] std::size_t find_start(std::string_view bytes) const;
  /// Passes text on as far as a mask line that starts within a line, and gives how much it took.
  std::size_t take_text(std::string_view text, std::vector<OutputPiece>& pieces);

  std::string held_;
  std::string last_text_;  ///< Of joined streams: enough of it to hold the start of a mask line.
  bool line_is_blank_ = true;
  bool joined_ = false;
};

/// What a mask line asks for: its value as written, and with GitHub's escapes undone.
std::vector<std::string> values_to_mask(std::string_view mask_line);

/// A pair of keys, so that a supervisor can seal a mask line that it cannot open.
class MaskLineKeys {
 public:
  /// The same secret, of any length, gives the same keys.
  explicit MaskLineKeys(std::string_view secret);

  /// No secret.
  [[nodiscard]] const std::string& sealing_key() const { return sealing_key_; }

  /// Nothing where the key is none.
  static std::optional<std::string> seal(std::string_view sealing_key, std::string_view line);
  /// Nothing where it was sealed for other keys, or is damaged.
  [[nodiscard]] std::optional<std::string> open(std::string_view sealed) const;

 private:
  std::string sealing_key_;
  std::string opening_key_;
};

}  // namespace flow
