#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/protocol/directive.hpp"
#include "shared/protocol/run.hpp"
#include "shared/testing/tested_flows.hpp"

// A checked NAME.test.yaml. Steps are named by their paths: see TestedFlows::find_step.

namespace flow {

/// What happens in one attempt or turn of a step.
struct Mock {
  std::optional<bool> condition;  ///< Without it, the step's `if` really runs.
  bool only_condition = false;    ///< It says no more, so a child flow is not mocked by it.

  int exit_code = 0;
  Data output;
  Duration takes{};
  std::optional<Directive> directive;

  std::optional<bool> approve;
  std::string comment;
  Data input;    ///< For an approval's `inputs`.
  Data payload;  ///< Of a signal.
  Duration after{};

  [[nodiscard]] bool answers() const { return approve || payload; }
};

/// Something that a step was given.
struct ExpectedGift {
  std::string what;  ///< "env", "args", "stdin" or "input".
  std::string step;
  Data value;
};

struct ExpectedStep {
  std::string path;
  const Step* top = nullptr;  ///< The top-level step that it is, or is part of.
};

struct Expectations {
  std::optional<Status> status;
  Data output;
  /// Text, which is the error's type or a part of its message, or an object with `type`, `message`
  /// and `step`.
  Data error;
  std::optional<std::vector<ExpectedStep>> ran;
  std::vector<std::string> skipped;
  std::map<std::string, std::int64_t> attempts;
  std::vector<ExpectedGift> gifts;
  std::optional<Duration> elapsed;
  std::optional<std::vector<bool>> admitted;
};

struct TestStart {
  Duration at{};
  Data input;  ///< An object.
};

struct TestCase {
  std::string name;
  std::size_t line = 0;
  TestedFlow tested;
  std::vector<TestStart> starts;  ///< One at least, in order of time.

  std::vector<std::string> arguments;  ///< For "$@".
  std::string scheduled_at;            ///< The slot that its runs are for, if any.
  /// Over the caller's. No value means "not set".
  std::map<std::string, std::optional<std::string>> env;
  /// The last of a list stands for all later attempts and turns.
  std::map<std::string, std::vector<Mock>> mocks;
  std::vector<std::string> real;
  std::map<std::string, std::int64_t> pools;  ///< Sizes. Any other pool always has room.
  Expectations expect;
};

struct TestFile {
  std::string path;  ///< As the user gave it.
  std::shared_ptr<const TestedFlows> flows;
  std::vector<TestCase> cases;
};

/// Whether it is called NAME.test.yaml, or the same with another extension of flow files.
bool is_test_file_name(std::string_view path);
/// A flow may have such a name too.
bool holds_tests(const std::string& path);

// Each gives the other of the pair, if it is there.
std::optional<std::string> test_file_beside(const std::string& flow_path);

std::optional<std::string> flow_file_beside(const std::string& test_path);

/// Reads a test file and the flow beside it. Throws an Error as load_flow_file does.
TestFile load_test_file(const std::string& path);

TestFile read_test_file(std::string_view text, const std::string& path,
                        std::shared_ptr<const TestedFlows> flows);

bool path_matches(std::string_view written, std::string_view path);

std::string without_item_numbers(std::string_view path);

}  // namespace flow
