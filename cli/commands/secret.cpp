#include <termios.h>
#include <unistd.h>

#include <array>

#include "cli/client/interrupts.hpp"
#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/secret.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

/// Takes what follows a pasted line off the terminal, so that it cannot reach the shell.
bool drain_pasted_rest(termios settings) {
  settings.c_lflag &= ~static_cast<tcflag_t>(ICANON);
  settings.c_cc[VMIN] = 0;
  settings.c_cc[VTIME] = 1;
  ::tcsetattr(STDIN_FILENO, TCSANOW, &settings);
  return read_all(STDIN_FILENO, kMaxSecretBytes).find_first_not_of("\r\n") != std::string::npos;
}

std::string prompt_for_secret(const Context& context, const std::string& name, termios settings) {
  const Interrupts interrupts;  // So that Ctrl-C does not leave the echo off.
  const termios original = settings;
  settings.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &settings);
  context.err().try_write("Value of " + printable(name) + ": ");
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

std::string read_secret_value(const Context& context, const std::string& name) {
  termios settings{};
  std::string value = ::tcgetattr(STDIN_FILENO, &settings) == 0
                          ? prompt_for_secret(context, name, settings)
                          : read_all(STDIN_FILENO, 2 * kMaxSecretBytes);
  if (value.starts_with("\xEF\xBB\xBF")) value.erase(0, 3);
  if (value.ends_with('\n')) value.resize(value.size() - (value.ends_with("\r\n") ? 2 : 1));
  if (value.empty()) throw invalid("stdin held no value: pipe the secret in, or type it");
  check_secret(name, value);
  return require_utf8("A secret", value);
}

std::string secret_route(const Arguments& arguments) {
  return "/v1/secrets/" + url_escape(arguments.text("NAME"));
}

int set_secret(Context& context, const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  const Json body{{"value", read_secret_value(context, name)}};
  context.result(context.send("PUT", secret_route(arguments), body), "Stored the secret " + name);
  return 0;
}

Table secrets_table(const std::vector<SecretView>& secrets) {
  Table table({"NAME", "UPDATED"});
  for (const SecretView& secret : secrets) {
    table.add({secret.name, relative_time(secret.updated_at)});
  }
  return table;
}

int list_secrets(Context& context, const Arguments& /*arguments*/) {
  context.print_list(context.get("/v1/secrets").as<SecretList>().secrets, secrets_table,
                     "No secrets. 'flowctl secret set NAME' stores one.");
  return 0;
}

int remove_secret(Context& context, const Arguments& arguments) {
  context.result(context.send("DELETE", secret_route(arguments)),
                 "Removed the secret " + arguments.text("NAME"));
  return 0;
}

}  // namespace

Command secret_command() {
  const Positional name{"NAME", "The name in a flow's 'secrets'"};
  return {.name = "secret",
          .summary = "Store secrets for the organization's flows",
          .details =
              "A flow's secrets come from its caller's environment, else from here. They are "
              "stored encrypted, and masked in logs and outputs.",
          .subcommands = {{.name = "set",
                           .summary = "Store a secret, read from stdin less one final newline",
                           .positionals = {name},
                           .handler = set_secret},
                          {.name = "list",
                           .summary = "List the secrets' names",
                           .handler = list_secrets},
                          {.name = "remove",
                           .summary = "Remove a secret",
                           .positionals = {name},
                           .handler = remove_secret}},
          .examples = {{"flowctl secret set DEPLOY_TOKEN < token.txt", ""}}};
}

}  // namespace flow
