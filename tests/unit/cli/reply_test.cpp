#include "cli/client/reply.hpp"

#include <doctest/doctest.h>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

struct OutputRecorder : StreamListener {
  void on_event(const ProgressEvent& /*event*/) override {}
  void on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) override {
    output[std::to_string(attempt) + (is_stderr ? "err" : "out")] += bytes;
  }
  std::map<std::string, std::string> output;
};

std::string output_event(int attempt, const char* stream, const std::string& bytes) {
  const Json event = {
      {"event", "output"}, {"attempt", attempt}, {"stream", stream}, {"bytes", bytes.size()}};
  return event.dump() + '\n' + bytes;
}

TEST_CASE("each byte of output comes once, wherever the connection broke") {
  const std::string start =
      "HTTP/1.1 201 Created\r\nContent-Type: application/x-ndjson\r\n\r\n"
      R"({"event": "run", "run": {"id": "parent"}})"
      "\n"
      R"({"event": "run", "run": {"id": "child"}})"
      "\n";
  const std::string first = start + output_event(1, "stdout", "a\nb") +
                            output_event(2, "stdout", "xy") + output_event(1, "stderr", "{}\n");
  // A second daemon may split and interleave the same logs differently.
  const std::string second = start + output_event(2, "stdout", "xyz") +
                             output_event(1, "stdout", "a") + output_event(1, "stdout", "\nb") +
                             output_event(1, "stderr", "{}\n!") + "{\"event\": \"end\"}\n";
  for (std::size_t cut = 0; cut <= first.size(); ++cut) {
    CAPTURE(cut);
    OutputRecorder recorder;
    StreamDecoder stream(recorder);
    CHECK_FALSE(ReplyDecoder(&stream).feed(first.substr(0, cut)).has_value());
    stream.start_over();
    ReplyDecoder again(&stream);
    const std::size_t split = cut % second.size();
    CHECK_FALSE(again.feed(second.substr(0, split)).has_value());
    CHECK(again.feed(second.substr(split)).has_value());
    CHECK(Json(recorder.output) == Json{{"1out", "a\nb"}, {"1err", "{}\n!"}, {"2out", "xyz"}});
    CHECK(stream.run_id() == "parent");
  }
}

TEST_CASE("a reply is whole only at its length, and an error is thrown") {
  ReplyDecoder reply;
  CHECK_FALSE(reply.feed("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n{}").has_value());
  CHECK(reply.feed("\n").value_or(RawJson()).json == "{}");
  CHECK_THROWS_WITH_AS(ReplyDecoder().feed("HTTP/1.1 404 x\r\nContent-Length: 26\r\n\r\n"
                                           R"({"error":{"message":"no"}})"),
                       "no", Error);
  CHECK_THROWS_AS(ReplyDecoder().feed("HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\n<p>"), Error);
}

TEST_CASE("a reply with no length ends with its connection, and no part of it passes for whole") {
  const std::string whole =
      "HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n"
      R"({"steps": [{"a": 1}, {}]})";
  for (std::size_t cut = 0; cut <= whole.size(); ++cut) {
    CAPTURE(cut);
    ReplyDecoder reply;
    CHECK_FALSE(reply.feed(whole.substr(0, cut)).has_value());
    CHECK(reply.finish().has_value() == (cut == whole.size()));
  }
  ReplyDecoder page;
  page.begin({.status = 200, .content_type = "text/html"});
  page.feed("<p>");
  CHECK_THROWS_AS(std::ignore = page.finish(), Error);
}

}  // namespace
}  // namespace flow
