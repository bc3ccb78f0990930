#include <termios.h>
#include <unistd.h>

#include <array>

#include "cli/follow/interrupts.hpp"
#include "cli/framework/context.hpp"
#include "shared/json.hpp"

namespace flow {
namespace {

/// Linux passes no longer variable to a command.
constexpr std::size_t kLongestSecret = std::size_t{127} << 10U;

std::string prompt_for_secret(const Context& context, const std::string& name, termios settings) {
  const Interrupts interrupts;  // So that Ctrl-C does not leave the echo off.
  const termios original = settings;
  settings.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &settings);
  context.err().try_write("Value of " + printable(name) + ": ");
  std::array<char, 4096> line{};
  const ssize_t length = ::read(STDIN_FILENO, line.data(), line.size());
  // The flush keeps the rest of a pasted secret from reaching the shell.
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &original);
  context.note("");
  if (length < 0) throw Error(400, "withdrawn", "nothing was stored");
  return {line.data(), static_cast<std::size_t>(length)};
}

std::string read_secret_value(const Context& context, const std::string& name) {
  termios settings{};
  std::string value = ::tcgetattr(STDIN_FILENO, &settings) == 0
                          ? prompt_for_secret(context, name, settings)
                          : read_all(STDIN_FILENO, kLongestSecret);
  if (value.size() > kLongestSecret) throw too_large("a secret can be 127 KiB at most");
  if (value.starts_with("\xEF\xBB\xBF")) value.erase(0, 3);
  if (value.ends_with('\n')) value.resize(value.size() - (value.ends_with("\r\n") ? 2 : 1));
  if (value.empty()) throw invalid("stdin held no value: pipe the secret in, or type it");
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

int list_secrets(Context& context, const Arguments& /*arguments*/) {
  const Json secrets = context.get("/v1/secrets").at("secrets");
  Table table({"NAME", "UPDATED"});
  for (const Json& secret : secrets) {
    table.add({member_text(secret, "name"), relative_time(member(secret, "updated_at"))});
  }
  context.print_list(secrets, table, "No secrets. 'flowctl secret set NAME' stores one.");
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
