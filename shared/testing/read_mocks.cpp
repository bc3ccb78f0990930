#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "shared/base/json.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/testing/case_reader.hpp"
#include "shared/testing/test_file.hpp"

namespace flow {
namespace {

constexpr auto kMockKeys = std::to_array<std::string_view>(
    {"exit", "output", "takes", "goto", "finish", "fail", "retry", "pause", "signal", "after",
     "approve", "comment", "input", "if"});

/// By Directive::Kind.
constexpr auto kMockDirectiveKeys =
    std::to_array<std::string_view>({"goto", "finish", "fail", "retry", "pause"});

/// Besides `if`.
std::vector<std::string_view> mock_keys_for(const Step& step, bool is_real) {
  if (is_real || std::holds_alternative<PauseAction>(step.action)) return {"signal", "after"};
  if (std::holds_alternative<ApprovalAction>(step.action))
    return {"approve", "comment", "input", "after"};
  if (std::holds_alternative<ChildAction>(step.action)) return {"exit", "output", "takes"};
  if (!std::holds_alternative<RunAction>(step.action)) return {};
  return {kMockKeys.begin(), std::ranges::find(kMockKeys, "approve")};
}

void report_unsuited_mock_keys(const Field& field, const Step& step, bool is_real) {
  std::vector<std::string_view> suited = mock_keys_for(step, is_real);
  if (step.condition) suited.emplace_back("if");
  for_each_field(field, [&](const Field& key, const Field& /*value*/) {
    const std::string& word = key.node().text;
    if (!lists_key(kMockKeys, word) || lists_key(suited, word)) return;
    const std::string why =
        word == "if" ? "has no 'if'"
        : is_real    ? "is listed under 'real'"
                     : fmt::format("is a '{}' step", kActionKeys.at(step.action.index()));
    key.report(fmt::format("'{}' cannot be mocked here, as '{}' {}; {}", word, step.name, why,
                           suited.empty()
                               ? "remove its mock"
                               : fmt::format("its mock takes {}", fmt::join(suited, ", "))));
  });
}

void read_mock_result(const Field& field, const Step& step, Mock& mock) {
  constexpr std::int64_t kHighestExitCode = 255;
  const std::int64_t code = field["exit"].integer(0).value_or(0);
  if (code > kHighestExitCode) field["exit"].report_not("an exit code, from 0 to 255");
  mock.exit_code = static_cast<int>(std::min(code, kHighestExitCode));
  mock.takes = field["takes"].duration().value_or(Duration{});
  const Field output = field["output"];
  // A child's output may be any data, and a command's is an object.
  if (std::holds_alternative<ChildAction>(step.action) ? output.filled() : output.mapping()) {
    mock.output = plain_data(output);
  }
}

void read_mock_answer(const Field& field, Mock& mock) {
  mock.approve = field["approve"].boolean();
  mock.comment = field["comment"].text().value_or("");
  if (field["input"]) mock.input = plain_data(field["input"]);
  mock.after = field["after"].duration().value_or(Duration{});
  const Field signal = field["signal"];
  if (signal && signal.node().is_map()) {
    mock.payload = plain_data(signal);
  } else if (signal && signal.node().text == "true") {
    mock.payload = std::make_shared<const Json>(Json::object());
  } else if (signal) {
    signal.report_not("its payload, as in {healthy: true}, or true for none");
  }
  for (const char* key : {"after", "comment", "input"}) {
    if (!field[key] || field["approve"] || signal) continue;
    field[key].report(
        fmt::format("'{}' needs 'approve' or 'signal' beside it{}", key,
                    key == std::string_view("after") ? "; a command's time is 'takes'" : ""));
  }
}

}  // namespace

std::optional<NamedStep> CaseReader::step_named(const Field& name) const {
  const auto written = name.text();
  if (!written) return std::nullopt;
  const std::string path = without_item_numbers(*written);
  constexpr std::size_t kLongestPath = 4096;
  const auto named =
      path.size() <= kLongestPath ? flows_.find_step(test_.tested, path) : std::nullopt;
  if (!named) {
    name.report(fmt::format("the flow '{}' has no step '{}'; {}", test_.tested.flow->name,
                            excerpt(path), flows_.suggest_step(test_.tested, excerpt(path))));
  } else if (std::cmp_greater(std::ranges::count(*written, '['), named->loops)) {
    name.report(fmt::format("'{}' has no such items; write '{}'", excerpt(*written), path));
  }
  return named;
}

void CaseReader::require_unmocked_parent(const Field& name) const {
  const std::string& path = name.node().text;
  for (std::size_t at = 0; (at = path.find('/', at + 1)) != std::string::npos;) {
    const std::string parent = path.substr(0, at);
    const auto mocks = test_.mocks.find(parent);
    if (mocks == test_.mocks.end() || std::ranges::any_of(mocks->second, &Mock::only_condition))
      continue;
    const auto step = flows_.find_step(test_.tested, without_item_numbers(parent));
    if (!step || !std::holds_alternative<ChildAction>(step->step->action)) continue;
    name.report(fmt::format("'{}' never runs, as '{}' is mocked whole; remove one of the two",
                            excerpt(path), excerpt(parent)));
  }
}

void CaseReader::read_real(const Field& field) {
  for (const Field& name : field.one_or_list()) {
    const auto named = step_named(name);
    if (named && !std::holds_alternative<RunAction>(named->step->action)) {
      name.report(fmt::format(
          "'{}' has no command of its own; list the steps inside it, and a child's as '{}/STEP'",
          named->step->name, named->step->name));
    }
    test_.real.push_back(name.node().text);
  }
}

void CaseReader::read_mocks(const Field& field) {
  for_each_field(field, [&](const Field& name, const Field& value) {
    const auto named = step_named(name);
    if (!named) return;
    const std::string& path = name.node().text;
    std::vector<Mock>& turns = test_.mocks[path];
    for (const Field& turn : value.node().is_list() ? value.list() : std::vector{value}) {
      turns.push_back(read_mock(turn, path, *named->step));
    }
    if (turns.empty()) value.report_not("a mock, or a list with one for each attempt");
  });
  for_each_field(field,
                 [&](const Field& name, const Field& /*value*/) { require_unmocked_parent(name); });
}

Mock CaseReader::read_mock(const Field& field, const std::string& path, const Step& step) const {
  Mock mock;
  if (!has_only_keys(field, kMockKeys)) return mock;
  const bool is_real = std::ranges::contains(test_.real, path);
  report_unsuited_mock_keys(field, step, is_real);
  mock.condition = field["if"].boolean();
  mock.only_condition = field["if"] && field.node().children.size() == 2;
  read_mock_result(field, step, mock);
  read_mock_answer(field, mock);
  read_directive(field, step, mock);
  const bool pauses = is_real || !std::holds_alternative<RunAction>(step.action) || field["pause"];
  if (field["signal"] && !pauses) {
    field["signal"].report("this command does not pause; add pause: SIGNAL beside 'signal'");
  }
  return mock;
}

void CaseReader::read_directive(const Field& field, const Step& step, Mock& mock) const {
  using Kind = Directive::Kind;
  for (std::size_t index = 0; index < kMockDirectiveKeys.size(); ++index) {
    const Field value = field[kMockDirectiveKeys.at(index)];
    if (!value) continue;
    if (mock.directive)
      value.report(
          "a mock takes only one of goto, finish, fail, retry and pause; make a list of mocks, one "
          "for each time that the step runs");
    if (mock.exit_code != 0) value.report("a directive counts only after exit 0; remove 'exit'");
    Directive directive{.kind = static_cast<Kind>(index)};
    const bool is_flag = value.node().text == "true" || value.node().text == "false";
    if (directive.kind == Kind::kFinish || (directive.kind == Kind::kRetry && is_flag)) {
      if (!value.boolean().value_or(false)) continue;
    } else if (directive.kind == Kind::kRetry) {
      directive.duration = value.duration();
    } else {
      directive.argument = value.text().value_or("");
    }
    const bool is_own =
        flows_.find_step(test_.tested, step.name).value_or(NamedStep{}).step == &step;
    if (directive.kind == Kind::kGoto && is_own) std::ignore = step_named(value);
    mock.directive = std::move(directive);
  }
}

}  // namespace flow
