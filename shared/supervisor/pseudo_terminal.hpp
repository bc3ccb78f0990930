#pragma once

#include <cstdint>
#include <optional>

#include "shared/os/file.hpp"
#include "shared/os/processes.hpp"
#include "shared/os/terminal_mode.hpp"

namespace flow {

/// Stands in for the caller's terminal where output is also to be stored. Bytes pass unchanged.
class PseudoTerminal {
 public:
  enum class Keys : std::uint8_t {
    kNone,       ///< Nobody could see a pager, so one that starts is told to quit.
    kOnRequest,  ///< While a program has it in raw mode: pagers read the terminal they write to.
    kAlways,
  };

  /// It takes its size from the terminal `model`. Throws std::system_error.
  PseudoTerminal(int model, Keys keys);

  /// These two give new descriptors. They throw std::system_error.
  [[nodiscard]] Fd commands_end() const;
  [[nodiscard]] Fd reading_end() const;

  void copy_size() const;

  /// To wait on; negative while no keys are wanted.
  [[nodiscard]] int keyboard() const { return listening_ ? keyboard_.get() : -1; }
  /// Nothing tells of a change of mode, or of `fg`, so `attend` must then be called regardless.
  [[nodiscard]] SteadyTime next_look() const { return next_look_; }
  /// After every wait.
  void attend(bool key_waits);
  /// For as long as the caller is stopped, or for good.
  void release_keyboard();

 private:
  [[nodiscard]] bool is_raw() const;
  void pass_keys();

  int model_;
  Keys keys_;
  Fd master_;
  Fd keyboard_;
  std::optional<KeyMode> key_mode_;
  bool listening_ = false;
  SteadyTime next_look_ = kNever;
};

}  // namespace flow
