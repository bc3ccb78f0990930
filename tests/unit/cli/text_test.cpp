#include "cli/render/text.hpp"
#include "shared/flow/syntax/encoding.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "cli/render/table.hpp"
#include "shared/protocol/run.hpp"
#include "tests/support/property.hpp"

namespace flow {

TEST_CASE("printable text cannot steer a terminal") {
  CHECK(printable("a\033[2Jb\r\nc\td") == "a[2Jb c d");
  CHECK(printable("\xC2\x9B"
                  "31m") == "31m");
  CHECK(printable("caf\xC3\xA9 \xFF") == "café \uFFFD");
  CHECK(printable("\xE0\x80\x9B") == "\uFFFD\uFFFD\uFFFD");
  CHECK(printable_lines("a\r\n\tb") == "a\n\tb");
}

TEST_CASE("any bytes become UTF-8 that fits the width asked for") {
  check_property([](const std::string& bytes, std::uint8_t width) {
    const std::string text = printable(bytes);
    RC_ASSERT(find_invalid_utf8(text) == std::string::npos);
    RC_ASSERT(std::ranges::none_of(text, [](unsigned char c) { return c < ' '; }));
    RC_ASSERT(display_width(clip(text, width)) <= width);
  });
}

TEST_CASE("a character cut short is told from a whole one") {
  CHECK(whole_characters("a\xE2\x82") == 1);
  CHECK(whole_characters("a\xE2\x82\xAC") == 4);
  CHECK(whole_characters("\xF0\x9F\x98") == 0);
  CHECK(whole_characters("a\x82\xFF") == 3);
  CHECK(whole_characters("") == 0);
  CHECK(find_invalid_utf8("\uFFFD") == std::string::npos);
  CHECK(find_invalid_utf8("a\xE2\x82") == 1);
}

TEST_CASE("width counts a terminal's columns") {
  CHECK(display_width("日本語") == 6);
  CHECK(display_width("e\u0301") == 1);
  CHECK(clip("日本語", 4) == "日…");
  CHECK(wrap("one two three", 7) == std::vector<std::string>{"one two", "three"});
}

TEST_CASE("words are quoted for a shell only where they need it") {
  CHECK(shell_quote("job.done") == "job.done");
  CHECK(shell_quote("") == "''");
  CHECK(shell_quote("each[0]") == "'each[0]'");
  CHECK(shell_quote("it's $(x)") == R"x('it'\''s $(x)')x");
}

TEST_CASE("times are rounded for people") {
  CHECK(format_elapsed(Duration(12)) == "12ms");
  CHECK(format_elapsed(Duration(1590)) == "1.5s");
  CHECK(format_elapsed(std::chrono::seconds(185)) == "3m05s");
  CHECK(format_elapsed(std::chrono::hours(76)) == "3d4h");
  const WallTime now = parse_time("2027-01-04T00:00:00Z");
  CHECK(format_relative(now, now) == "just now");
  CHECK(format_relative(now - std::chrono::minutes(5), now) == "5m ago");
  CHECK(format_relative(now + std::chrono::hours(3), now) == "in 3h");
}

TEST_CASE("a time to come is rounded to the nearest unit, and a past one down") {
  const WallTime now = parse_time("2027-01-04T00:00:00Z");
  CHECK(format_relative(now + Duration(400), now) == "in under 1s");
  CHECK(format_relative(now + Duration(59'700), now) == "in 60s");
  CHECK(format_relative(now + Duration(119'700), now) == "in 2m");
  CHECK(format_relative(now + std::chrono::seconds(7195), now) == "in 2h");
  CHECK(format_relative(now + std::chrono::hours(12) - Duration(5000), now) == "in 12h");
  CHECK(format_relative(now + std::chrono::hours(53), now) == "in 2d");
  CHECK(format_relative(now + std::chrono::hours(69), now) == "in 3d");
  CHECK(format_relative(now - std::chrono::hours(69), now) == "2d ago");
}

TEST_CASE("a table aligns by columns, and fits a terminal") {
  Table table({"NAME", "NOTE", "STATUS"});
  table.add({"日本語", "a note that is much too long", status_cell(Status::kFailed)});
  table.add({"b\033", "", ""});
  CHECK(table.render({}) ==
        "NAME    NOTE                          STATUS\n"
        "日本語  a note that is much too long  FAILED\n"
        "b\n");
  CHECK(table.render({.width = 34}) ==
        "NAME    NOTE                STATUS\n"
        "日本語  a note that is mu…  FAILED\n"
        "b\n");
  CHECK(table.render({.width = 4}) == "NAME\n日本語\nb\n");
  CHECK(table.render({.coloured = true}).ends_with("\033[31mFAILED\033[0m\nb\n"));
}

TEST_CASE("output for a report is what a terminal would have left") {
  CHECK(plain_output("\033[1;31mred\033[0m\033(B \033[?25l\033[2Kok\r\n") == "red ok\n");
  CHECK(plain_output("\033]8;;http://a\033\\link\033]8;;\a!\n\n") == "link!\n\n");
  CHECK(plain_output("10%\r50%\r\033[Kdone\r\033[0m\nnext") == "done\nnext");
  CHECK(plain_output("cut\033[3\nshort\033]0;title\nend\033") == "cut\nshort\nend");
  CHECK(last_lines("one\ntwo\nthree\n", 10) == "two\nthree\n");
  CHECK(last_lines("one\ntwo\nthree\n", 9) == "three\n");
}

}  // namespace flow
