#include <doctest/doctest.h>

#include "daemon/executors/executor.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/supervisor/verdict.hpp"

namespace flow {
namespace {

std::string parsed_output(std::string_view text) { return dump_json(parse_step_output(text)); }

std::string output_complaint(std::string_view text) {
  try {
    return "accepted as " + parsed_output(text);
  } catch (const Error& error) {
    return error.what();
  }
}

TEST_CASE("lines give strings, and the last for a key wins") {
  CHECK(parsed_output("") == "{}");
  CHECK(parsed_output("\n \n") == "{}");
  CHECK(parsed_output("a=1\n# note\nb=x=y<<z\nc=\na=2") == R"({"a":"2","b":"x=y<<z","c":""})");
}

TEST_CASE("a block keeps its lines") {
  CHECK(parsed_output("a<<E=\n\nx=1\n# y\n\nE=\nb<<E\nE\n") == R"({"a":"\nx=1\n# y\n","b":""})");
}

TEST_CASE("a BOM and CRLF change nothing") {
  const std::string bom = "\xEF\xBB\xBF";
  CHECK(parsed_output(bom + "a=1\r\nb<<E\r\nx\r\ny\r\nE\r\n") == R"({"a":"1","b":"x\ny"})");
  CHECK(parsed_output(bom + "\r\n{\"n\": [1, true]}\r\n") == R"({"n":[1,true]})");
}

TEST_CASE("a fault names its line, and quotes nothing") {
  CHECK(output_complaint("a=1\nhunter2\n").starts_with("Line 2 of $FLOW_OUTPUT is not key=value"));
  CHECK(output_complaint("=1").starts_with("Line 1 "));
  CHECK(output_complaint("[1]").starts_with("Line 1 "));
  CHECK(output_complaint("a=1\n\nb<<E\nx\n").starts_with("Line 3 of $FLOW_OUTPUT opens a value"));
  const std::string complaint = output_complaint("{\n\"a\": \"hunter\n2\"}");
  CHECK(complaint.contains("line 3"));
  CHECK(!complaint.contains("hunter"));
}

TEST_CASE("output may be 1 MiB and no more") {
  const std::string largest = "a=" + std::string(kMaxOutputBytes - 2, 'x');
  CHECK(parse_step_output(largest).size() == 1);
  CHECK(output_complaint(largest + 'x').contains("more than 1 MiB"));
}

}  // namespace
}  // namespace flow
