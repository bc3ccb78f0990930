#pragma once

namespace flow {

/// The command runs in another session than its caller's pipeline. Linux schedules each session as
/// a group, which slows a busy pipe between them by a fifth; a wider pipe needs fewer turns. Only a
/// busy one is widened, as a user's pipes share a budget.
class PipeWidener {
 public:
  /// Call it as the command starts.
  void start() { delay_ms_ = kFirstDelayMs; }
  /// Until the next `look`, or -1 for never.
  [[nodiscard]] int delay_ms() const { return delay_ms_; }
  /// At stdin and stdout, ever more rarely.
  void look();

 private:
  static constexpr int kFirstDelayMs = 8;
  int delay_ms_ = -1;
};

}  // namespace flow
