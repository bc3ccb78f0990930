#include "shared/supervisor/plain_command.hpp"

#include <wordexp.h>

#include "shared/base/split.hpp"
#include "tests/fuzz/target.hpp"

// A script, and then the entries of its environment, with a NUL before each.
void flow::fuzz_one(std::string_view bytes) {
  std::string script(take_until(bytes, '\0'));
  AttemptSpec spec;
  spec.script = script;
  spec.arguments = {"bash", "-eo", "pipefail", "-c", script};
  spec.directory = "/";
  spec.environment = {"PATH=/usr/bin"};
  while (!bytes.empty()) spec.environment.emplace_back(take_until(bytes, '\0'));
  const auto command = find_plain_command(spec);
  if (!command) return;

  if (script.ends_with('\n')) script.pop_back();
  wordexp_t words{};
  expect(::wordexp(script.c_str(), &words, WRDE_NOCMD) == 0, "a plain script is only words");
  const std::vector<std::string> expanded(words.we_wordv, words.we_wordv + words.we_wordc);
  ::wordfree(&words);
  expect(command->arguments == expanded, "a shell finds the same words");
}
