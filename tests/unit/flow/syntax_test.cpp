#include "shared/flow/syntax/encoding.hpp"
#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

std::string as_utf16(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit & 0xFF : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit & 0xFF);
  }
  return bytes;
}

TEST_CASE("YAML and commented JSON give one canonical form") {
  const std::string expected =
      R"({"name":"f","run_limits":{"cooldown_seconds":0.5,"max_concurrent_runs":2,)"
      R"("max_runs_per_window":0,"window_seconds":3600},)"
      R"("steps":[{"name":"step1","run":"echo a//b /*😀*/","timeout_seconds":5400}]})";
  CHECK(canonical_of("run_limits: {max_concurrent_runs: 2, cooldown_seconds: 500ms}\n"
                     "steps:\n- run: echo a//b /*😀*/\n  timeout_seconds: 1h30m\n") == expected);
  CHECK(canonical_of(
            "// a \"comment\"\n{\n\t\"steps\": [{\"run\": \"echo a\\//b /*\\uD83D\\uDE00*/\","
            "/* , */ \"timeout_seconds\": 5400.0,},], // more\n"
            "\"run_limits\": {\"cooldown_seconds\": 0.5, \"max_concurrent_runs\": 2,},}",
            "f.json") == expected);
  CHECK(canonical_of(expected, "/another/name.yaml") == expected);
}

TEST_CASE("YAML in braces is still YAML") {
  CHECK(canonical_of("{steps: [{run: make}]}") == canonical_of("steps:\n- run: make"));
  CHECK(canonical_of("{\"steps\": [{run: make}]} # yes") == canonical_of("steps:\n- run: make"));
}

TEST_CASE("Files as Windows saves them are the clean file") {
  const std::string clean = canonical_of("name: größe😀\nsteps:\n- run: |\n    a\n    b\n");
  CHECK(canonical_of("\xEF\xBB\xBFname: größe😀\r\nsteps:\r\n- run: |\r\n    a\r\n    b\r\n") ==
        clean);
  const std::u16string wide = u"name: größe😀\r\nsteps:\r\n- run: |\r\n    a\r\n    b\r\n";
  for (const bool little_endian : {true, false}) {
    CHECK(canonical_of(as_utf16(u"\uFEFF" + wide, little_endian)) == clean);
    CHECK(canonical_of(as_utf16(wide, little_endian)) == clean);
  }
}

TEST_CASE("Text that is not valid is refused where it breaks") {
  const std::string start = "a: 1\r\nb: \u20AC";
  for (const char* broken : {"\x80", "\xC0\x80", "\xE0\x80\x80", "\xE2\x82", "\xE2\x82z",
                             "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xF8\x88\x80\x80\x80"}) {
    check_refusals({{start + broken, "2:5", "not text in UTF-8 or UTF-16"}});
  }
  for (const bool little_endian : {true, false}) {
    const std::string wide = as_utf16(u"a: 1\r\nb: \u20AC", little_endian);
    for (const std::string& broken : {std::string("z"), as_utf16(u"\xD83Dz", little_endian),
                                      as_utf16(u"\xDE00", little_endian)}) {
      check_refusals({{wide + broken, "2:5", "not text in UTF-8 or UTF-16"}});
    }
    const std::u16string dense = u"\uFEFF" + std::u16string(99, u'\u20AC') + u"\U0010FFFF\r\r\n";
    CHECK(decode_text(as_utf16(dense, little_endian)) == repeated("\u20AC", 99) + "\U0010FFFF\n\n");
  }
}

TEST_CASE("A scalar keeps its text where text is expected") {
  const FlowPtr flow = load_flow(
      "inputs: {v: {default: 1.10, enum: [1.10, no]}, n: {type: number, default: 1.50}}\n"
      "env: {A: 1.10, B: 010, C: no, D: null, E: , F: ~, G: 0x1F, null: x}\n"
      "steps: [{name: 007, run: true, stdin: True}, {run: [false, 1e3]}]",
      "f.yaml");
  CHECK(flow->env == Variables{{"A", "1.10"},
                               {"B", "010"},
                               {"C", "no"},
                               {"D", "null"},
                               {"E", ""},
                               {"F", "~"},
                               {"G", "0x1F"},
                               {"null", "x"}});
  CHECK(*flow->inputs->at("v").default_value == "1.10");
  CHECK(*flow->inputs->at("n").default_value == 1.5);
  CHECK(flow->steps[0].name == "007");
  CHECK(*flow->steps[0].stdin_data == "True");
  CHECK(std::get<RunAction>(flow->steps[0].action).script == "true");
  CHECK(std::get<RunAction>(flow->steps[1].action).arguments ==
        std::vector<std::string>{"false", "1e3"});
}

TEST_CASE("Data is a number only where that loses no text") {
  CHECK(definition_of(
            "steps: [{run: x}]\noutput: [3.9, 3.10, 010, -4, '5', no, true, ~, !!str 6]")["output"]
            .dump() == R"([3.9,"3.10","010",-4,"5","no",true,null,"6"])");
}

TEST_CASE("Anchors and merges work, and a mapping's own keys win") {
  CHECK(canonical_of("x-a: &a {run: one, cwd: a}\nx-b: &b {cwd: b, shell: sh}\n"
                     "steps: [*a, {run: two, <<: [*a, *b]}]") ==
        canonical_of("steps: [{run: one, cwd: a}, {run: two, cwd: a, shell: sh}]"));
}

TEST_CASE("Broken YAML is refused at its place") {
  check_refusals({
      {"", "1:1", "this is empty"},
      {"```yaml\nsteps: [{run: x}]\n```\n", "1:1", "Markdown code fence"},
      {"- run: x", "1:1", "this is not a flow"},
      {"steps:\n- run: a\n  run: b", "3:3", "the key 'run' is repeated"},
      {"steps:\n- run: echo a: b", "2:14", "quote a value that holds ': '"},
      {"steps:\n- run: x\n  if: ! test -f x", "3:7", "put the value in quotes"},
      {"steps:\n- run: x\n  if: &a ! test -f x", "3:7", "put the value in quotes"},
      {"steps: [{run: x}]\n---\nsteps: [{run: y}]", "3:1", "a second YAML document"},
      {"steps: [{run: x}]\nname: 'it''s\nrun_limits: {max_concurrent_runs: 1}\n", "2:7",
       "never closed"},
      {"steps:\n- run: &a \"a\\\"\n- run: b\n", "2:8", "never closed"},
      {"steps:\n- run: \"a", "2:10", "never closed"},
      {"steps:\n- run: x\n  if: [ \"$A\" = b ]", "3:14", "the whole test in single quotes"},
      {"steps:\n- run: x\n\u00A0 name: y", "3:1", "no-break space"},
      {"steps: &a [*a]", "1:12", "inside its own anchor"},
      {"steps: [{run: *.sh}]", "1:15", "quote a value that starts with *"},
      {"steps: [{run: x, <<: 3}]", "1:22", "merges mappings"},
      {"steps:\n- run: x\n  env: {A: ${{ input.a }}}", "3:13",
       "put quotes around a value that holds"},
      {"name: é\xE9\n", "1:8", "save the file as UTF-8"},
      {"steps: [{run: x}]\n\4run_limits: {}", "2:1", "not text"},
  });
  CHECK(problems_in("---\nsteps: [{run: x}]\n---\n").empty());
  CHECK_FALSE(problems_in(",").empty());
}

TEST_CASE("Broken JSON is refused at its place") {
  check_refusals(
      {
          {"{\"steps\": [] \n  \"name\": 1}", "2:3", "not valid JSON"},
          {"{\"steps\": [,]}", "1:12", "not valid JSON"},
          {"{\"steps\": [{\"run\": \"x\"}]} /* open", "1:27", "not a whole comment"},
          {"/* é */ {\"steps\": [{\"run\": \"x\",\n\t\"run\": 1}]}", "2:2", "'run' is repeated"},
          {"/* é */ {\"steps\": [{\"run\": \"\\\"é\", \"cdw\": 1}]}", "1:35",
           "did you mean 'cwd'?"},
          {R"({"steps": [{"run": "a\u0000b"}]})", "1:20", "NUL"},
      },
      "f.json");
}

TEST_CASE("Input past a stated limit is refused") {
  std::string bomb = "x-0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 12; ++level) {
    const std::string id = std::to_string(level);
    bomb.append("x-" + id).append(": &a" + id + " [");
    bomb.append(repeated("*a" + std::to_string(level - 1) + ", ", 10)).append("]\n");
  }
  CHECK(mentions(problems_in(bomb), "with any aliases written out"));
  CHECK(mentions(problems_in(std::string((16 << 20) + 1, ' ')), "16 MiB"));
  CHECK(mentions(problems_in("output: " + repeated("[", 100'000)), "more than 60 levels"));
  CHECK(mentions(problems_in("{\"a\":" + repeated("[", 100'000), "f.json"), "more than 60 levels"));
  const std::string half = repeated("[", 40) + "X" + repeated("]", 40);
  CHECK(mentions(
      problems_in("x-a: &a " + half + "\noutput: " + std::string(half).replace(40, 1, "*a")),
      "more than 60 levels"));
  CHECK(mentions(problems_in("output: " + repeated("[", 700'000)), "600000 brackets"));
  CHECK(problems_in("steps: [" + repeated("{rn: x},", 500) + "]").ends_with("after 100 problems"));
}

TEST_CASE("What loads can be stored and loaded again, even at the limit of nesting") {
  const auto nested = [](std::size_t groups) {
    return "steps: [" + repeated("{parallel: [", groups) + "{run: x, retry: {backoff_seconds: 1}}" +
           repeated("]}", groups) + "]";
  };
  CHECK(problems_in(canonical_of(nested(27))).empty());
  CHECK(mentions(problems_in(nested(28)), "as JSON this passes the limit"));
  const std::string deepest = "steps: [{run: x}]\noutput: " + repeated("[", 59) + repeated("]", 59);
  CHECK(problems_in(canonical_of(deepest)).empty());
}

TEST_CASE("parse_data reads JSON as people save it") {
  const Json expected{{"a", {1, 2.5, "é"}}, {"b", nullptr}};
  CHECK(parse_data("\xEF\xBB\xBF{\r\n\"a\": [1, 2.50, \"é\",], // why\r\n\"b\": null,}", "-") ==
        expected);
  CHECK(parse_data(as_utf16(u"\uFEFF{\"a\": [1, 2.5, \"é\"], \"b\": null}", true), "-") ==
        expected);
  CHECK(parse_data("18446744073709551615", "-").dump() == "18446744073709551615");
  CHECK(parse_data(R"({"<<": 1})", "-").dump() == R"({"<<":1})");
  CHECK(error_from([] { parse_data(R"({"a": 1, "a": 2})", "--input"); }) ==
        "--input:1:10: the key 'a' is repeated; keep one");
  for (const char* broken : {"", "{a: 1}", "[1,,]", "{,}", "1 2", "1e999", "[1/2]"}) {
    CHECK_THROWS_AS(parse_data(broken, "--input"), Error);
  }
}

}  // namespace
}  // namespace flow
