#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "shared/supervisor/mask_lines.hpp"

namespace flow {

/// What a MaskLineFinder makes of the text, when that comes in writes of this size.
inline std::vector<OutputPiece> pieces_of(std::string_view text, std::size_t write_size,
                                          bool joined = false) {
  MaskLineFinder finder;
  if (joined) finder.expect_joined_streams();
  std::vector<OutputPiece> pieces;
  for (std::size_t at = 0; at < text.size(); at += write_size) {
    finder.feed(text.substr(at, write_size), pieces);
  }
  finder.finish(pieces);
  return pieces;
}

}  // namespace flow
