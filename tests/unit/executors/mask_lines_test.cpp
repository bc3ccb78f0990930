#include "shared/supervisor/mask_lines.hpp"

#include "tests/support/mask_pieces.hpp"
#include "tests/unit/executors/rig.hpp"

namespace flow {
namespace {

/// With each mask line in brackets.
std::string find_mask_lines(std::string_view text, std::size_t write_size) {
  std::string found;
  for (const OutputPiece& piece : pieces_of(text, write_size)) {
    found += piece.mask_line.empty() ? std::string(piece.text) : "[" + piece.mask_line + "]";
  }
  return found;
}

TEST_CASE("mask lines are found at the start of a line, however the writes are split") {
  const std::string text =
      "::add-mask::a\n::add-mask::b\r\nsay ::add-mask::no\n:::add-mask::no\n::add\n:\n"
      "::warning::no\n \t::add-mask::c ::add-mask::d\n::add-mask::last";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    CHECK(find_mask_lines(text, size) ==
          "[::add-mask::a\n][::add-mask::b\r\n]say ::add-mask::no\n:::add-mask::no\n::add\n:\n"
          "::warning::no\n \t[::add-mask::c ::add-mask::d\n][::add-mask::last]");
  }
  CHECK(find_mask_lines("end\n::add-", 3) == "end\n::add-");
}

TEST_CASE("in joined streams a mask line is found anywhere, and gets a line of its own") {
  const std::string text = "Name:\nwait... ::add-mask::a\n::add-mask::b\n:::add-mask::c\nend:";
  for (std::size_t size = 1; size <= text.size(); ++size) {
    std::string shown;
    std::string masked;
    for (const OutputPiece& piece : pieces_of(text, size, true)) {
      if (!piece.mask_line.empty()) CHECK(shown.ends_with('\n'));
      shown += piece.text;
      masked += piece.mask_line;
    }
    CHECK(masked == "::add-mask::a\n::add-mask::b\n::add-mask::c\n");
    if (size == text.size()) CHECK(shown == "Name:\nwait... \n:\nend:");
  }

  MaskLineFinder finder;
  finder.expect_joined_streams();
  std::vector<OutputPiece> prompt;
  finder.feed("Name:", prompt);
  CHECK(prompt.at(0).text == "Name:");
}

TEST_CASE("a value is masked as written and as GitHub reads it") {
  using Values = std::vector<std::string>;
  CHECK(values_to_mask("::add-mask:: a b \r\n") == Values{"a b"});
  CHECK(values_to_mask("::add-mask::a%0Ab%250A\n") == Values{"a%0Ab%250A", "a\nb%0A"});
  CHECK(values_to_mask(std::string("::add-mask::a\0b", 15)) == Values{"a", "b"});
  CHECK(values_to_mask("::add-mask:: \n").empty());
}

TEST_CASE_FIXTURE(Rig, "a value is masked in both streams, though both wait to be read") {
  const AttemptSpec spec = script(R"(kill -STOP $PPID
    echo ::add-mask::on-stdout; echo ::add-mask::on-stderr >&2; echo ::add-mask::on-stdout
    echo "1 on-stdout on-stderr"; echo "2 on-stdout on-stderr" >&2; printf on-stdout | base64
    kill -CONT $PPID)");
  const AttemptResult result = run(spec);
  CHECK(result.masks == std::vector<std::string>{"on-stdout", "on-stderr"});
  CHECK(log(spec.id, result).out == "::add-mask::***\n::add-mask::***\n1 *** ***\n***\n");
  CHECK(log(spec.id, result).err == "::add-mask::***\n2 *** ***\n");
}

TEST_CASE_FIXTURE(Rig, "a mask line may come in parts, and outlives the daemon") {
  const AttemptSpec spec = script(R"(printf 'first\n::add-ma'
    until [ -e go ]; do sleep 0.01; done; printf sk::hun; echo ter2; echo hunter2; exit 1)");
  executor().start(spec);
  await<OutputAvailable>(spec.id);
  restart({{spec.id, spec.sandbox}});
  write("go", "");
  const AttemptResult result = await_end(spec.id);
  CHECK(result.masks == std::vector<std::string>{"hunter2"});
  CHECK(log(spec.id, result).out == "first\n::add-mask::***\n***\n");
}

TEST_CASE_FIXTURE(Rig, "too much to mask fails the attempt, and shows none of it") {
  std::string asking = "seq -f ::add-mask::value%g 1001; echo value1001";
  SUBCASE("in count") {}
  SUBCASE("in size") { asking = "printf ::add-mask::; yes value | tr -d '\\n'"; }
  const AttemptSpec spec = script(asking);
  const AttemptResult result = run(spec);
  CHECK(result.ending == Ending::kLogFailed);
  CHECK(result.masks.size() <= kMaxMasks);
  CHECK(!log(spec.id, result).out.contains("value"));
}

TEST_CASE_FIXTURE(Rig, "on GitHub, only a reader with the keys gets the real line") {
  const MaskLineKeys keys("the home's key");
  std::string value = "hunter2";
  bool on_github = true;
  SUBCASE("from a small log") {}
  SUBCASE("from a file") { value += std::string(20'000, 'x'); }
  SUBCASE("and elsewhere nobody does") { on_github = false; }
  AttemptSpec spec = script("echo before; echo ::add-mask::$VALUE; echo after $VALUE");
  spec.environment.push_back("VALUE=" + value);
  if (on_github) spec.environment.emplace_back("GITHUB_ACTIONS=true");
  spec.mask_line_key = keys.sealing_key();
  const AttemptResult result = run(spec);
  executor().forget(spec.id);
  const auto read_with = [&](const MaskLineKeys& given) {
    const auto reader = result.inline_log ? read_inline_log(*result.inline_log)
                                          : logs().open(spec.id, ExecutorKind::kLocal);
    reader->reveal_mask_lines(given);
    return read_whole_log(*reader).out;
  };
  const std::string hidden = "before\n::add-mask::***\nafter ***\n";
  CHECK(log(spec.id, result).out == hidden);
  CHECK(read_with(MaskLineKeys("another key")) == hidden);
  CHECK(read_with(keys) == (on_github ? "before\n::add-mask::" + value + "\nafter ***\n" : hidden));
  until([&] { return !exists("home/attempts/" + spec.id.text()); });
  const std::string stored = result.inline_log
                                 ? *result.inline_log
                                 : read_file(path("home/logs/" + spec.id.text()), 1 << 20);
  CHECK(!stored.contains("hunter2"));
}

}  // namespace
}  // namespace flow
