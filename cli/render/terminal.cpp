#include "cli/render/terminal.hpp"

#include <sys/ioctl.h>

#include <array>
#include <system_error>

#include "cli/render/text.hpp"
#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/run.hpp"

namespace flow {

Terminal Terminal::detect(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0) return {.fd = fd};
  const std::string kind = environment_text("TERM");
  const bool capable = !kind.empty() && kind != "dumb";
  return {.fd = fd,
          .interactive = capable,
          .coloured = capable && environment_text("NO_COLOR").empty(),
          .width = size.ws_col > 0 ? size.ws_col : 80U,
          .height = size.ws_row > 0 ? size.ws_row : 24U};
}

std::string Terminal::paint(std::string_view text, Colour colour) const {
  static constexpr std::array kCodes{"0", "1", "2", "31", "32", "33", "36"};
  if (!coloured || colour == Colour::kPlain || text.empty()) return std::string(text);
  return std::string("\033[") + kCodes.at(static_cast<std::size_t>(colour)) + 'm' +
         std::string(text) + "\033[0m";
}

std::string Terminal::fold(std::string_view prose) const {
  if (width <= 2) return printable(prose);
  std::string folded;
  for (const std::string& line : wrap(printable(prose), width - 2)) {
    folded.append(folded.empty() ? "" : "\n  ").append(line);
  }
  return folded;
}

void Terminal::write(std::string_view bytes) const {
  const int error = try_write(bytes);
  if (error == 0) return;
  throw Error(ErrorKind::kInternal, "output_lost",
              "Cannot write to stdout: " + std::generic_category().message(error));
}

int Terminal::try_write(std::string_view bytes) const {
  try {
    write_all(fd, bytes);
    return 0;
  } catch (const std::system_error& error) {
    return error.code().value();
  }
}

Colour status_colour(Status status) {
  if (status == Status::kSucceeded) return Colour::kGreen;
  if (status == Status::kFailed) return Colour::kRed;
  if (status == Status::kRunning) return Colour::kCyan;
  if (status == Status::kPending || status == Status::kSkipped || status == Status::kCancelled)
    return Colour::kDim;
  return Colour::kYellow;
}

}  // namespace flow
