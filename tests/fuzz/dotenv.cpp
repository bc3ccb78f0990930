#include "shared/flow/dotenv.hpp"

#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  const auto read = [](std::string_view text) {
    Variables variables;
    read_dotenv(text, ".env", [](std::string_view /*name*/) { return std::nullopt; }, variables);
    return variables;
  };
  const auto variables = unless_refused([&] { return read(bytes); });
  if (!variables) return;
  std::string quoted;
  for (const auto& [name, value] : *variables) {
    expect(!name.empty() && !name.contains('=') && !value.contains('\0'), "a variable can be set");
    quoted += name + "=\"";
    for (const char byte : value) {
      if (std::string_view("\"\\$\r").contains(byte)) quoted += '\\';
      quoted += byte == '\r' ? 'r' : byte;
    }
    quoted += "\"\n";
  }
  expect(quoted.size() > kMaxDotenvBytes || read(quoted) == *variables, "quoted values read back");
}
