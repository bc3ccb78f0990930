#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace flow {

enum class Status : std::uint8_t;

enum class Colour : std::uint8_t { kPlain, kBold, kDim, kRed, kGreen, kYellow, kCyan };

/// An output, and what it can show.
struct Terminal {
  int fd = -1;
  bool interactive = false;  ///< A terminal whose cursor can be moved.
  bool coloured = false;
  std::size_t width = 0;  ///< Zero means no limit, as for a pipe.
  std::size_t height = 0;

  static Terminal detect(int fd);

  [[nodiscard]] std::string paint(std::string_view text, Colour colour) const;

  /// Prose as printable lines that break between words, the later ones indented by two. The first
  /// leaves room for as much. For a pipe it stays one line.
  [[nodiscard]] std::string fold(std::string_view prose) const;

  /// Throws an Error.
  void write(std::string_view bytes) const;
  /// For what is not worth failing over. Gives zero, or the error's number.
  int try_write(std::string_view bytes) const;  // NOLINT(modernize-use-nodiscard)
};

Colour status_colour(Status status);

}  // namespace flow
