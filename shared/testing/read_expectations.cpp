#include <fmt/format.h>

#include <array>
#include <cctype>

#include "shared/base/json.hpp"
#include "shared/testing/case_reader.hpp"

namespace flow {
namespace {

constexpr auto kExpectKeys = std::to_array<std::string_view>(
    {"status", "output", "error", "ran", "skipped", "attempts", "env", "args", "stdin", "input",
     "elapsed", "admitted", "starts"});
constexpr auto kExpectedErrorKeys = std::to_array<std::string_view>({"type", "message", "step"});

std::optional<Status> read_expected_status(const Field& field) {
  std::string word = field.text().value_or("");
  for (char& letter : word)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  for (const Status status : {Status::kSucceeded, Status::kFailed, Status::kCancelled}) {
    if (word == name_of(status)) return status;
  }
  if (field.filled() && field.node().is_scalar())
    field.report_not("SUCCEEDED, FAILED or CANCELLED");
  return std::nullopt;
}

Data read_expected_error(const Field& field) {
  if (!field) return nullptr;
  Json error = Json::object();
  if (!field.node().is_map()) {
    error = field.text().value_or("?");
  } else if (has_only_keys(field, kExpectedErrorKeys)) {
    for (const std::string_view key : kExpectedErrorKeys) {
      if (const auto text = field[key].text()) error[key] = *text;
    }
  }
  if (error.empty() || error == "") field.report_not("an error's type, or a part of its message");
  return std::make_shared<const Json>(std::move(error));
}

/// A command gets only text, so 8080 and "8080" are the same.
Json read_expected_gift(const Field& field, std::string_view what) {
  if (what == "input") return *plain_data(field);
  if (what == "stdin") {
    return field.node().is_scalar() ? field.node().text : json_as_text(*plain_data(field));
  }
  Json texts = what == "args" ? Json::array() : Json::object();
  if (what == "args") {
    for (const Field& argument : field.list()) texts.push_back(argument.text().value_or(""));
    return texts;
  }
  for_each_field(field, [&](const Field& name, const Field& value) {
    texts[name.node().text] = value.filled() ? Json(value.text().value_or("")) : Json();
  });
  if (texts.empty()) field.report("this expects nothing; give variables, as in {TARGET: prod}");
  return texts;
}

bool expects_anything(const Expectations& expect) {
  return expect.status || expect.output || expect.error || expect.ran || !expect.skipped.empty() ||
         !expect.attempts.empty() || !expect.gifts.empty() || expect.elapsed || expect.admitted;
}

}  // namespace

void CaseReader::read_expectations(const Field& test) {
  const Field field = test["expect"];
  const bool had_problems = test.draft().source.has_problems();
  Expectations& expect = test_.expect;
  if (has_only_keys(field, kExpectKeys)) {
    expect.status = read_expected_status(field["status"]);
    if (field["output"]) expect.output = plain_data(field["output"]);
    expect.error = read_expected_error(field["error"]);
    expect.elapsed = field["elapsed"].duration();
    read_step_lists(field);
    read_attempts(field["attempts"]);
    for (const char* what : {"env", "args", "stdin", "input"}) read_gifts(field[what], what);
  }
  if (const Field admitted = field["admitted"]) {
    expect.admitted.emplace();
    for (const Field& one : admitted.list()) expect.admitted->push_back(one.boolean() == true);
    if (expect.admitted->size() != test_.starts.size()) {
      admitted.report(fmt::format("'admitted' needs one true or false for each of the {} 'starts'",
                                  test_.starts.size()));
    }
  }
  // What was written wrongly has been reported as that.
  const bool explained = field.filled() && (had_problems || test.draft().source.has_problems());
  if (expects_anything(expect) || explained) return;
  (field ? field : test)
      .report("this case expects nothing, so it cannot fail; add expect: {status: SUCCEEDED}");
}

void CaseReader::read_step_lists(const Field& field) {
  const auto read = [&](const Field& name) {
    const auto named = step_named(name);
    if (named) require_unmocked_parent(name);
    return ExpectedStep{name.node().text, named ? named->top : nullptr};
  };
  if (field["ran"].filled()) test_.expect.ran.emplace();
  for (const Field& name : field["ran"].one_or_list()) test_.expect.ran->push_back(read(name));
  for (const Field& name : field["skipped"].one_or_list()) {
    test_.expect.skipped.push_back(read(name).path);
  }
}

void CaseReader::read_attempts(const Field& field) {
  for_each_field(field, [&](const Field& name, const Field& count) {
    test_.expect.attempts[name.node().text] = count.integer(0).value_or(0);
    const auto named = step_named(name);
    if (!named) return;
    require_unmocked_parent(name);
    const Action& action = named->step->action;
    if (std::holds_alternative<RunAction>(action) || std::holds_alternative<ChildAction>(action))
      return;
    name.report(fmt::format("'{}' makes no attempts, as it runs no command; list it under 'ran'",
                            named->step->name));
  });
}

void CaseReader::read_gifts(const Field& field, std::string_view what) {
  for_each_field(field, [&](const Field& name, const Field& value) {
    test_.expect.gifts.push_back({std::string(what), name.node().text,
                                  std::make_shared<const Json>(read_expected_gift(value, what))});
    const auto named = step_named(name);
    if (!named) return;
    require_unmocked_parent(name);
    const Action& action = named->step->action;
    const bool for_child = what == "input";
    if (for_child ? std::holds_alternative<ChildAction>(action)
                  : std::holds_alternative<RunAction>(action))
      return;
    name.report(fmt::format("'{}' is given no '{}', as it is not a '{}' step", named->step->name,
                            what, for_child ? "flow" : "run"));
  });
}

}  // namespace flow
