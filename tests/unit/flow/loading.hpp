#pragma once

#include <doctest/doctest.h>

#include <string>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"

namespace flow {

/// The file's only or default flow.
inline FlowPtr load_flow(std::string_view text, const std::string& path) {
  return load_flow_file(text, path).get("");
}

inline std::string canonical_of(std::string_view text, const std::string& path = "f.yaml") {
  return load_flow(text, path)->canonical;
}

inline Json definition_of(std::string_view text) { return Json::parse(canonical_of(text)); }

/// The message of the Error that `action` throws; empty if it throws none.
template <typename Action>
std::string error_from(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

inline std::string problems_in(std::string_view text, const std::string& path = "f.yaml") {
  return error_from([&] { load_flow(text, path); });
}

inline bool mentions(std::string_view text, std::string_view part) { return text.contains(part); }

inline std::string repeated(std::string_view part, std::size_t count) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

/// A text with exactly one problem, which is at "line:column" and says this.
struct Refusal {
  std::string text;
  std::string position;
  std::string says;
};

inline void check_refusals(std::initializer_list<Refusal> refusals,
                           const std::string& path = "f.yaml") {
  for (const Refusal& refusal : refusals) {
    const std::string problems = problems_in(refusal.text, path);
    INFO(refusal.text, "\n  gave: ", problems);
    CHECK(problems.starts_with(path + ':' + refusal.position + ": "));
    CHECK(mentions(problems, refusal.says));
    CHECK_FALSE(mentions(problems, "\n"));
  }
}

}  // namespace flow
