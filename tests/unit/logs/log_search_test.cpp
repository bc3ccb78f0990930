#include "daemon/search/log_search.hpp"

#include <doctest/doctest.h>
#include <re2/re2.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "shared/supervisor/attempt_file.hpp"

namespace flow {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a log keeps each time, and grows only for a long gap or a clock that goes back") {
  const WallTime start = parse_time("2030-01-01T00:00:00.250Z");
  const std::vector<Duration> times{0ms, 1ms, 5s, 260s, 2h, 1h, 1h + 7ms};
  Fd file(::memfd_create("log", MFD_CLOEXEC));
  AttemptWriter writer(Fd(::dup(file.get())));
  writer.begin({});
  writer.append(OutputStream::kStdout, "old", std::nullopt);
  for (const Duration time : times) writer.append(OutputStream::kStderr, "new", start + time);
  CHECK(::lseek(file.get(), 0, SEEK_END) ==
        kLogStart + 8 * (kRecordHeadBytes + 3) + 3 * kRecordHeadBytes);
  writer.append(OutputStream::kStdout, std::string(3 << 20, 'x'), start + 3h);

  const auto log = read_log_file(std::move(file));
  log->split_by_time();
  CHECK_FALSE(log->next().value().time);
  for (const Duration time : times) {
    const LogChunk chunk = log->next().value();
    CHECK((chunk.time == start + time && chunk.bytes == "new" &&
           chunk.stream == OutputStream::kStderr));
  }
  std::size_t bytes = 0;
  while (const auto chunk = log->next())
    bytes += chunk->time == start + 3h ? chunk->bytes.size() : 0;
  CHECK(bytes == 3 << 20);
}

TEST_CASE("how far a log has come takes in neither part of a record nor the result") {
  const Fd file(::memfd_create("log", MFD_CLOEXEC));
  AttemptWriter writer(Fd(::dup(file.get())));
  writer.begin({});
  writer.append(OutputStream::kStdout, "one", std::nullopt);
  constexpr std::uint64_t kFirstEnd = kLogStart + kRecordHeadBytes + 3;
  writer.append(OutputStream::kStdout, "two", std::nullopt);
  AttemptResult result{.output = std::string(1000, 'x')};
  writer.finish(result);
  CHECK(end_of_whole_records(file.get(), kFirstEnd) == kFirstEnd + kRecordHeadBytes + 3);
  REQUIRE(::ftruncate(file.get(), kFirstEnd + kRecordHeadBytes + 1) == 0);
  CHECK(end_of_whole_records(file.get(), kLogStart) == kFirstEnd);
}

TEST_CASE("a search finds the lines that match one by one, however the log is cut up") {
  const std::vector<std::string> parts{
      "abc",  "ab",   "c",    "b*",     "c?",   "a+",   ".",   "(bca)?",  "(abc)",
      "[ab]", "[]a]", "[^a]", "b{0,2}", "{",    "\\.",  "\\w", "\\x61",   "^",
      "$",    "|",    "é?",   "|abc",   "abc|", "|aBc", "aBc", "(abc|c)", "[|]"};
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed)
  std::string text;
  while (text.size() < 1500)
    text += std::array{"abc", "aBc", "a", "b", "c", ".", "{", "\n", "\n"}.at(random() % 9);
  for (int round = 0; round < 1500; ++round) {
    std::string pattern;
    for (auto count = 1 + random() % 4; count > 0; --count)
      pattern += parts[random() % parts.size()];
    const RE2 plain(pattern, RE2::Quiet);
    if (!plain.ok()) continue;
    std::vector<std::uint64_t> expected;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
      end = std::min(text.find('\n', at), text.size());
      if (RE2::PartialMatch(text.substr(at, end - at), plain)) expected.push_back(at);
    }
    const LinePattern compiled(pattern, {});
    LogSearch search(compiled, {}, 0, text.size());
    for (std::size_t at = 0, size = 0; at < text.size(); at += size) {
      size = 1 + random() % 60;
      search.feed({OutputStream::kStdout, std::string_view(text).substr(at, size)});
    }
    std::vector<std::uint64_t> found;
    for (const LogMatch& match : search.finish()) found.push_back(match.line_offset);
    REQUIRE_MESSAGE(found == expected, pattern);
  }
}

TEST_CASE("a repeat after an empty quotation applies to the letter before that") {
  CHECK(LinePattern(R"(abcd\Q\E*)", {}).find("abc").has_value());
}

TEST_CASE("a line that the other stream interrupts is still one line") {
  const LinePattern pattern("TIME.OUT", {.ignore_case = true});
  LogSearch search(pattern, {}, 0, 10);
  search.feed({OutputStream::kStdout, "ok\na time"});
  search.feed({OutputStream::kStderr, "noise\n"});
  search.feed({OutputStream::kStdout, " out"});
  const std::vector<LogMatch> found = search.finish();
  REQUIRE(found.size() == 1);
  CHECK(found[0].text == "a time out");
  CHECK(found[0].offset == 5);
}

}  // namespace
}  // namespace flow
