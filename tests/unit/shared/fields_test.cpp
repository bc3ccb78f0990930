#include "shared/protocol/fields.hpp"

#include <doctest/doctest.h>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/run.hpp"
#include "tests/support/property.hpp"

namespace flow {

struct SampleFields {
  std::string text;
  TextOrNull maybe;
  std::optional<WallTime> at;
  Omittable<std::int64_t> count;
  bool flag = false;
  Status status = Status::kPending;
  RawJson raw;
  std::vector<ProgressView> list;
  FLOW_FIELDS(text, maybe, at, count, flag, status, raw, list)
};

namespace {

SampleFields sample_from(std::string text) { return RawJson{std::move(text)}.as<SampleFields>(); }

}  // namespace

TEST_CASE("fields are written as the JSON library would write them, and read back") {
  CHECK(
      to_raw_json(SampleFields{}).json ==
      R"({"at":null,"flag":false,"list":[],"maybe":null,"raw":null,"status":"PENDING","text":""})");
  check_property([](const std::string& bytes, std::int64_t number, std::uint32_t seconds) {
    const SampleFields sent{bytes,
                            bytes,
                            WallTime(Duration(seconds * 1001LL)),
                            number,
                            true,
                            Status::kWaitingApproval,
                            RawJson::of({{"a", {bytes, 1.5}}}),
                            {{1, 2}, {3, 4}}};
    const RawJson written = to_raw_json(sent);
    RC_ASSERT(written.json == dump_json(written.parse()));
    RC_ASSERT(dump_json(written.parse()["text"]) == dump_json(bytes));
    const SampleFields received = sample_from(dump_json(written.parse(), 2));
    RC_ASSERT(received.at == sent.at);
    RC_ASSERT(Json(received) == written.parse());
  });
}

TEST_CASE("what a later daemon adds is passed over, and kept for --json") {
  const std::string text = R"({"z":{"text":[{}]},"text":"a\"}","status":"NEW","count":null})";
  const WithJson<SampleFields> reply = RawJson{text};
  CHECK(reply.text == "a\"}");
  CHECK(reply.status == Status::kUnknown);
  CHECK_FALSE(reply.count.has_value());
  CHECK(to_raw_json(reply).json == text);
}

TEST_CASE("a reply of another shape is refused") {
  const std::string deep = R"({"raw":)" + std::string(100'000, '[');
  for (const std::string& text : std::vector<std::string>{
           R"({"text":1})", R"({"count":"1"})", R"({"count":1.5})", R"({"list":{}})",
           R"({"raw":nul})", R"({"raw":[1,]})", R"({"text":"\x"})", "{\"raw\":\"\033\"}",
           R"({"text":"a\)", "[]", deep}) {
    CAPTURE(text.substr(0, 40));
    CHECK_THROWS_AS(sample_from(text), Error);
  }
}

TEST_CASE("a streamed value is drained as it is written, until its reader leaves") {
  std::vector<std::string> parts;
  const std::string large(100'000, '1');
  StepView step;
  step.output.emplace().write = [&](JsonWriter& out) {
    while (out.drain()) out.text(large);
  };
  JsonWriter out([&](std::string_view part) {
    if (!part.empty()) parts.emplace_back(part);
    return parts.size() < 3;
  });
  write_json(out, step);
  CHECK_FALSE(out.drain());
  REQUIRE(parts.size() == 3);
  CHECK(parts[0].ends_with(R"("output":)"));
  CHECK(parts[2] == large);
}

}  // namespace flow
