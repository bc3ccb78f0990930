#include "shared/flow/dotenv.hpp"

#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

Variables dotenv_of(std::string_view text) {
  const auto callers = [](std::string_view name) {
    return name == "OWN" ? std::optional<std::string_view>("mine") : std::nullopt;
  };
  Variables variables;
  read_dotenv(text, ".env", callers, variables);
  return variables;
}

TEST_CASE("a dotenv file is read as people write it") {
  const Variables read = dotenv_of(
      "\xEF\xBB\xBF# A comment\r\n\r\nexport A=1\r\n  B = two words  # why\r\n"
      "C='$(touch x) ${A} \\n' # why\nD=\"a\\n\\\"b\\\" \\d \\${A} # c\"\nE=\nF=#fff\nG= # none\n"
      "H=\"one\ntwo\"\nI=pa$$w`id`$A\nOWN=file\nJ=${A}-${OWN}-${NO}-${NO:-x}\nK='it'\\''s'\n"
      "A=again\nexport=1\nL=a=b");
  CHECK(read == Variables{{"A", "again"},
                          {"B", "two words"},
                          {"C", "$(touch x) ${A} \\n"},
                          {"D", "a\n\"b\" \\d ${A} # c"},
                          {"E", ""},
                          {"F", "#fff"},
                          {"G", ""},
                          {"H", "one\ntwo"},
                          {"I", "pa$$w`id`$A"},
                          {"J", "1-mine--x"},
                          {"K", "it's"},
                          {"L", "a=b"},
                          {"OWN", "file"},
                          {"export", "1"}});
}

TEST_CASE("a broken dotenv file is refused by line, and no value is quoted") {
  for (const char* line : {"hunter2", "B: hunter2", "B='hunter2", "B=\"a\" hunter2", "=hunter2",
                           "B=${hunter2", "B=${A/hunter2/x}"}) {
    const std::string problem = error_from([&] { dotenv_of(std::string("A=1\n") + line); });
    INFO(line, " gave ", problem);
    CHECK(problem.starts_with(".env:2: "));
    CHECK_FALSE(mentions(problem, "hunter2"));
  }
  CHECK(mentions(error_from([] { dotenv_of("A=xx\n" + repeated("A=${A}${A}\n", 60)); }), "limit"));
}

}  // namespace
}  // namespace flow
