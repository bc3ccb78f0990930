#include "cli/commands/input_options.hpp"
#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/names.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

std::string secret_route(const Arguments& arguments) {
  return "/v1/secrets/" + url_escape(arguments.text("NAME"));
}

int set_secret(Context& context, const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  const std::string value = read_secret(context, "Value of " + name);
  check_secret(name, value);
  const Json body{{"value", require_utf8("A secret", value)}};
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
                           .summary = "Store a secret from stdin, without its final newline",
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
