#include "shared/base/json.hpp"
#include "shared/supervisor/verdict.hpp"
#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  const auto output = unless_refused([&] { return parse_step_output(bytes); });
  if (!output) return;
  expect(output->is_object(), "an output is an object");
  expect(dump_json(*output).starts_with('{'), "an output can be stored");
  if (bytes.contains('\r')) return;
  std::string with_crlf;
  for (const char byte : bytes) with_crlf += byte == '\n' ? "\r\n" : std::string(1, byte);
  expect(parse_step_output(with_crlf) == *output, "CRLF changes nothing");
}
