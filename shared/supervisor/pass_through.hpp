#pragma once

#include <string>
#include <string_view>

#include "shared/os/file.hpp"

namespace flow {

/// Writes a command's output on to where its caller wants it, without ever waiting for the reader:
/// a supervisor has deadlines to keep. The descriptor's own flags are shared, so they stay as
/// found.
class PassThrough {
 public:
  /// Throws std::system_error.
  explicit PassThrough(int destination);

  /// What the destination has no room for is kept for `resume`.
  void write(std::string_view bytes);
  void resume();

  /// To wait on for POLLOUT while bytes are kept, and otherwise negative.
  [[nodiscard]] int awaited() const { return kept_.empty() ? -1 : destination_.get(); }
  /// Why the destination takes no more, as an errno value; zero while it does.
  [[nodiscard]] int error() const { return error_; }

 private:
  enum class Manner : std::uint8_t { kUndecided, kPlain, kSocket, kByPieces };

  void choose_manner();
  ssize_t write_some(std::string_view bytes);
  /// Gives what is left.
  std::string_view write_while_possible(std::string_view bytes);

  Fd destination_;
  Manner manner_ = Manner::kUndecided;
  std::string kept_;
  int error_ = 0;
};

}  // namespace flow
