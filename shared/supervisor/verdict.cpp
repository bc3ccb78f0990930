#include "shared/supervisor/verdict.hpp"

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

class OutputLines {
 public:
  explicit OutputLines(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] std::size_t number() const { return number_; }

  std::string_view take() {
    std::string_view line = take_until(rest_, '\n');
    if (line.ends_with('\r')) line.remove_suffix(1);
    ++number_;
    return line;
  }

 private:
  std::string_view rest_;
  std::size_t number_ = 0;
};

Error bad_output_line(std::size_t number, const std::string& problem) {
  return invalid("Line " + std::to_string(number) + " of $FLOW_OUTPUT " + problem);
}

std::string take_output_block(OutputLines& lines, std::string_view end_marker) {
  const std::size_t opening = lines.number();
  if (end_marker.empty()) throw bad_output_line(opening, "has no end marker: write key<<END");
  std::string value;
  while (!lines.done()) {
    const std::string_view line = lines.take();
    if (line == end_marker) return value;
    if (lines.number() > opening + 1) value += '\n';
    value += line;
  }
  throw bad_output_line(opening,
                        "opens a value that never ends: put its end marker on a line of its own");
}

Json parse_output_lines(std::string_view text) {
  Json output = Json::object();
  for (OutputLines lines(text); !lines.done();) {
    const std::string_view line = lines.take();
    const std::size_t first = line.find_first_not_of(" \t");
    if (first == std::string_view::npos || line[first] == '#') continue;
    const std::size_t split = std::min(line.find('='), line.find("<<"));
    if (split == std::string_view::npos || split == first) {
      throw bad_output_line(lines.number(),
                            "is not key=value: use key<<END for a value of several lines, or "
                            "write one JSON object");
    }
    const std::string key(line.substr(first, split - first));
    output[key] = line[split] == '=' ? std::string(line.substr(split + 1))
                                     : take_output_block(lines, line.substr(split + 2));
  }
  return output;
}

Json parse_output_object(std::string_view text) {
  try {
    return parse_json(text, "$FLOW_OUTPUT");
  } catch (const Error& error) {
    // The parser quotes the text up to the fault: part of a secret there would escape masking.
    const std::string message = error.what();
    throw invalid(message.substr(0, message.find("; last read")));
  }
}

}  // namespace

AttemptVerdict verdict_on(const AttemptResult& result) {
  if (result.ending != Ending::kExited || result.code != 0) return {.failed = true};
  try {
    AttemptVerdict verdict{.output = result.output_is_json
                                         ? JsonText::stored(result.output)
                                         : JsonText(parse_step_output(result.output))};
    if (result.directive.empty()) return verdict;
    const Directive::Kind kind =
        verdict.directive.emplace(Directive::decode(result.directive)).kind;
    verdict.failed = kind == Directive::Kind::kFail || kind == Directive::Kind::kRetry;
    return verdict;
  } catch (const Error& error) {
    return {.failed = true, .flaw = error.what()};
  }
}

Json parse_step_output(std::string_view text) {
  if (text.size() > kMaxOutputBytes) {
    throw too_large(
        "$FLOW_OUTPUT holds more than 1 MiB: write large data to a file, and output its path");
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  const bool is_json = first != std::string_view::npos && text[first] == '{';
  return is_json ? parse_output_object(text) : parse_output_lines(text);
}

}  // namespace flow
