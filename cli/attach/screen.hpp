#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/render/terminal.hpp"

namespace flow {

/// Whether it is a pipe or socket.
bool output_has_reader(int fd);

/// stdout and stderr while a run is followed. Steps' bytes pass untouched, flowctl's own lines
/// start at a line's start, and a live area below them makes way for both.
class Screen {
 public:
  /// It ignores SIGPIPE from here on: see `out_error`.
  Screen(const Terminal& out, const Terminal& err);
  ~Screen();
  Screen(const Screen&) = delete;
  Screen& operator=(const Screen&) = delete;

  void write(bool to_stderr, std::string_view bytes);
  /// A whole line on stderr.
  void say(const std::string& line);

  /// The start of a line on stderr, which the user's answer ends.
  void ask(const std::string& question);
  void note_echoed_newline() { mid_line_ = false; }
  [[nodiscard]] bool is_mid_line() const { return mid_line_; }

  /// False where a pipe's reader might write to the same terminal.
  [[nodiscard]] bool can_be_live() const { return can_be_live_; }
  /// Replaces the live area. The lines must fit the terminal's width.
  void show_live(const std::vector<std::string>& lines);

  /// Asked before each write, and when a signal cuts one short. Once it gives true, an output that
  /// nobody reads is given up.
  void set_impatience(std::function<bool()> impatient) { impatient_ = std::move(impatient); }
  /// Called once, before the first write that may have to wait for a reader.
  void before_blocking(std::function<void()> prepare) { before_blocking_ = std::move(prepare); }

  /// Why stdout takes no more, as an errno value; zero while it does.
  [[nodiscard]] int out_error() const { return out_.error; }

 private:
  struct Output {
    int fd;
    int error = 0;
  };

  void put(Output& output, std::string_view bytes);
  void erase_live();
  void draw_live();

  Output out_;
  Output err_;
  bool same_file_;
  bool can_be_live_;
  bool mid_line_ = false;
  bool live_drawn_ = false;
  std::string live_;
  std::function<bool()> impatient_;
  std::function<void()> before_blocking_;
};

}  // namespace flow
