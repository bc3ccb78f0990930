#include "cli/commands/input_options.hpp"

#include <absl/strings/ascii.h>
#include <termios.h>
#include <unistd.h>
#include <array>
#include "cli/client/interrupts.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/names.hpp"

namespace flow {
namespace {

Json input_texts(const Arguments& arguments) {
  Json texts = Json::object();
  for (const std::string& pair : arguments.all("--set")) {
    const std::size_t equals = require_utf8("-i", pair).find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw invalid("-i takes KEY=VALUE, not '" + pair + "'");
    }
    texts[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return texts;
}

/// Takes what follows a pasted line off the terminal, so that it cannot reach the shell.
bool drain_pasted_rest(termios settings) {
  settings.c_lflag &= ~static_cast<tcflag_t>(ICANON);
  settings.c_cc[VMIN] = 0;
  settings.c_cc[VTIME] = 1;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &settings);
  return read_all(STDIN_FILENO, kMaxSecretBytes).find_first_not_of("\r\n") != std::string::npos;
}

std::string prompt_for_secret(const Context& context, const std::string& prompt, termios settings) {
  const Interrupts interrupts;  // So that Ctrl-C does not leave the echo off.
  const termios original = settings;
  settings.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &settings);
  context.err().try_write(printable(prompt) + ": ");
  std::array<char, 4096> line{};
  const ssize_t length = ::read(STDIN_FILENO, line.data(), line.size());
  // The terminal drops what does not fit in a line.
  const bool cut_short = length >= 0 && (drain_pasted_rest(settings) || length == std::ssize(line));
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &original);
  context.note("");
  if (length < 0) throw Error(ErrorKind::kInvalid, "withdrawn", "nothing was stored");
  if (cut_short) {
    throw invalid(
        "nothing was stored, as the prompt takes one line of under 4 KiB: give this secret as '< "
        "FILE'");
  }
  return {line.data(), static_cast<std::size_t>(length)};
}

}  // namespace

Json input_members(const Arguments& arguments) {
  Json members = Json::object();
  if (arguments.has("--input")) {
    members["input"] = arguments.json("--input");
    if (!members["input"].is_object())
      throw invalid(R"(--input takes an object: {"key": "value"})");
  }
  if (arguments.has("--set")) members["input_text"] = input_texts(arguments);
  return members;
}

std::string read_secret(const Context& context, const std::string& prompt) {
  termios settings{};
  std::string value = ::tcgetattr(STDIN_FILENO, &settings) == 0
                          ? prompt_for_secret(context, prompt, settings)
                          : read_all(STDIN_FILENO, 2 * kMaxSecretBytes);
  if (value.starts_with("\xFF\xFE") || value.starts_with("\xFE\xFF")) {
    throw invalid("stdin holds UTF-16 text: save the file as UTF-8");
  }
  if (value.starts_with("\xEF\xBB\xBF")) value.erase(0, 3);
  if (value.ends_with('\n')) value.resize(value.size() - (value.ends_with("\r\n") ? 2 : 1));
  if (value.empty()) throw invalid("stdin held no value: pipe the secret in, or type it");
  // Only the user knows whether that belongs to it, and no log will show it.
  if (absl::ascii_isspace(value.front()) || absl::ascii_isspace(value.back())) {
    context.note(
        "The secret starts or ends with a blank or a line end, which is kept as part of it");
  }
  return value;
}

}  // namespace flow
