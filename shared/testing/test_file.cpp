#include "shared/testing/test_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/errors.hpp"
#include "shared/flow/hints.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/loader.hpp"
#include "shared/flow/names.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/file.hpp"
#include "shared/testing/case_reader.hpp"

namespace flow {
namespace {

constexpr std::string_view kTestMark = ".test";
constexpr auto kTestFileKeys = std::to_array<std::string_view>({"tests", "flow"});
constexpr auto kTestCaseKeys =
    std::to_array<std::string_view>({"name", "flow", "input", "args", "scheduled_at", "env",
                                     "starts", "pools", "mock", "real", "expect"});
constexpr auto kTestStartKeys = std::to_array<std::string_view>({"at", "input"});

std::string read_test_slot(const Field& field) {
  const std::optional<std::string> text = field.text();
  try {
    if (text) parse_time(*text);
  } catch (const Error&) {
    field.report_not("a time with its offset, such as 2027-03-01T06:00:00+02:00");
  }
  return text.value_or("");
}

/// `stem` with the first of a flow file's extensions that makes it a file.
std::optional<std::string> file_with_stem(const std::string& stem) {
  for (const std::string_view extension : kFlowFileExtensions) {
    std::string path = stem + std::string(extension);
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent)) return path;
  }
  return std::nullopt;
}

/// Lays `field` over `input`. A YAML scalar is read as the type that the flow declares, and a wrong
/// value is left for the run to refuse, which a case may expect.
void read_test_input(const Field& field, const Flow& flow, Json& input) {
  for_each_field(field, [&](const Field& name, const Field& value) {
    const std::string& key = name.node().text;
    input[key] = to_data(value.node());
    if (!flow.inputs) return;
    const auto declared = flow.inputs->find(key);
    if (declared == flow.inputs->end()) {
      name.report(fmt::format("{} declares no input '{}'; {}", flow.name, excerpt(key),
                              suggest_among(key, *flow.inputs, "inputs")));
    } else if (const InputType type = declared->second.type;
               value.node().kind == SyntaxNode::Kind::kPlain && is_scalar_input(type)) {
      input[key] = input_from_text(type, value.node().text);
    }
  });
}

std::vector<TestStart> read_test_starts(const Field& test, const Flow& flow) {
  Json usual = Json::object();
  read_test_input(test["input"], flow, usual);
  const Field beside_admitted = test["expect"]["starts"];
  if (test["starts"] && beside_admitted)
    beside_admitted.report("'starts' is given twice; keep one");
  std::vector<TestStart> starts;
  for (const Field& start : (beside_admitted ? beside_admitted : test["starts"]).list()) {
    Json input = usual;
    const bool has_keys = start.node().is_map() && has_only_keys(start, kTestStartKeys);
    if (has_keys) read_test_input(start["input"], flow, input);
    const Duration earliest = starts.empty() ? Duration{} : starts.back().at;
    const Duration at = (has_keys ? start["at"] : start).duration().value_or(earliest);
    if (at < earliest)
      start.report("each start counts from the case's beginning; put them in order");
    starts.push_back({at, std::make_shared<const Json>(std::move(input))});
  }
  if (starts.empty()) starts.push_back({.input = std::make_shared<const Json>(std::move(usual))});
  return starts;
}

void read_test_environment(const Field& field, TestCase& test) {
  for_each_field(field, [&](const Field& name, const Field& value) {
    const std::string& variable = name.node().text;
    if (variable.empty() || !std::ranges::all_of(variable, is_variable_letter)) {
      name.report_not("a variable's name, of letters, digits and _");
    }
    test.env[variable] = value.filled() ? value.text() : std::nullopt;
  });
}

class TestFileReader {
 public:
  TestFileReader(std::string_view text, const std::string& path,
                 std::shared_ptr<const TestedFlows> flows)
      : source_(text, path, kInvalidDefinition), file_{path, std::move(flows)} {}

  TestFile read() {
    const SyntaxNode& root = source_.parse();
    const Field top(draft_, &root, "file");
    if (!top["tests"].filled()) {
      source_.abandon(root.offset,
                      "this has no 'tests'; list them, as in tests: [{name: works, "
                      "expect: {status: SUCCEEDED}}]");
    }
    has_only_keys(top, kTestFileKeys);
    for (const Field& test : top["tests"].list()) read_case(test, top["flow"]);
    if (file_.cases.empty() && !source_.has_problems()) top["tests"].report_not("a list of cases");
    source_.throw_problems();
    return std::move(file_);
  }

 private:
  void read_case(const Field& field, const Field& usual_flow) {
    if (!field.filled()) field.report_not("a list of cases, each with 'name' and 'expect'");
    if (!has_only_keys(field, kTestCaseKeys)) return;
    TestCase test{.name = read_name(field), .line = line_of(field.node())};
    test.tested = choose_flow(field["flow"] ? field["flow"] : usual_flow, field);
    if (!test.tested.flow) return;
    test.starts = read_test_starts(field, *test.tested.flow);
    for (const Field& word : field["args"].list())
      test.arguments.push_back(word.text().value_or(""));
    test.scheduled_at = read_test_slot(field["scheduled_at"]);
    read_test_environment(field["env"], test);
    read_pools(field["pools"], test);
    CaseReader reader(*file_.flows, test);
    reader.read_real(field["real"]);
    reader.read_mocks(field["mock"]);
    reader.read_expectations(field);
    file_.cases.push_back(std::move(test));
  }

  void read_pools(const Field& field, TestCase& test) const {
    for_each_field(field, [&](const Field& name, const Field& size) {
      test.pools[name.node().text] = size.integer(1).value_or(1);
      const auto names_it = [&](const FlowPtr& flow) {
        return flow->pools.contains(name.node().text);
      };
      if (std::ranges::any_of(file_.flows->all(), names_it)) return;
      name.report(fmt::format("no step has the pool '{}'; remove it", excerpt(name.node().text)));
    });
  }

  std::string read_name(const Field& test) {
    const auto name = test["name"].name();
    if (name && !names_.insert(*name).second) {
      test["name"].report(fmt::format("two cases are called '{}'; rename one", excerpt(*name)));
    }
    return name.value_or(fmt::format("case {}", file_.cases.size() + 1));
  }

  TestedFlow choose_flow(const Field& choice, const Field& test) {
    const auto& file = file_.flows->first();
    const std::string name = choice.name().value_or("");
    const FlowPtr flow = file->find(name);
    if (flow) return {file, flow};
    if (choice) {
      choice.report(file->why_not_found(name));
    } else {
      test.report(fmt::format("the file has several flows; say which this tests, as in flow: {}",
                              file->flows.front()->name));
    }
    return {};
  }

  /// Cases come in order, but for aliases, so the text is counted through about once.
  std::size_t line_of(const SyntaxNode& node) {
    if (node.offset < counted_) counted_ = line_ends_ = 0;
    line_ends_ += static_cast<std::size_t>(std::ranges::count(
        std::string_view(source_.text()).substr(counted_, node.offset - counted_), '\n'));
    counted_ = std::min<std::size_t>(node.offset, source_.text().size());
    return line_ends_ + 1;
  }

  SourceFile source_;
  Flow no_flow_;  ///< A Field needs one, and nothing is put in it.
  FlowDraft draft_{.source = source_, .flow = no_flow_};
  TestFile file_;
  std::set<std::string> names_;
  std::size_t counted_ = 0;
  std::size_t line_ends_ = 0;
};

void drop_item_numbers(std::string_view& path) {
  while (path.starts_with('[')) {
    const std::size_t end = path.find_first_not_of("0123456789", 1);
    if (end == 1 || end == std::string_view::npos || path[end] != ']') return;
    path.remove_prefix(end + 1);
  }
}

}  // namespace

bool has_only_keys(const Field& field, KeyList known) {
  const bool is_top = known.data() == kTestFileKeys.data();
  for_each_field(field, [&](const Field& key, const Field& /*value*/) {
    const std::string& word = key.node().text;
    if (lists_key(known, word) || (is_top && is_ignored_key(word))) return;
    key.report(
        fmt::format("unknown key '{}'; {}", excerpt(word), suggest_among(word, known, "keys")));
  });
  return field && field.node().is_map();
}

Data plain_data(const Field& field) { return std::make_shared<const Json>(to_data(field.node())); }

bool is_test_file_name(std::string_view path) {
  return has_flow_file_extension(path) && path.substr(0, path.rfind('.')).ends_with(kTestMark);
}

bool holds_tests(const std::string& path) {
  if (!is_test_file_name(path)) return false;
  try {
    SourceFile source(read_file(path, kMaxDefinitionBytes), path, kInvalidDefinition);
    return source.parse().find("tests") != nullptr;
  } catch (const std::runtime_error&) {
    return false;  // Loading it as a flow says why it cannot be read.
  }
}

std::optional<std::string> test_file_beside(const std::string& flow_path) {
  return file_with_stem(std::filesystem::path(flow_path).replace_extension(kTestMark));
}

std::optional<std::string> flow_file_beside(const std::string& test_path) {
  return file_with_stem(test_path.substr(0, test_path.rfind('.') - kTestMark.size()));
}

TestFile load_test_file(const std::string& path) {
  const std::string text = read_file(path, kMaxDefinitionBytes);
  const auto flow_path = flow_file_beside(path);
  if (!flow_path) {
    SourceFile("", path, kInvalidDefinition)
        .abandon(0, "there is no flow to test; keep NAME.test.yaml beside NAME.yaml");
  }
  return read_test_file(text, path, std::make_shared<TestedFlows>(load_flow_files(*flow_path)));
}

TestFile read_test_file(std::string_view text, const std::string& path,
                        std::shared_ptr<const TestedFlows> flows) {
  return TestFileReader(text, path, std::move(flows)).read();
}

bool path_matches(std::string_view written, std::string_view path) {
  for (const char letter : written) {
    if (letter == '/') drop_item_numbers(path);
    if (!path.starts_with(letter)) return false;
    path.remove_prefix(1);
  }
  drop_item_numbers(path);
  return path.empty();
}

std::string without_item_numbers(std::string_view path) {
  std::string bare;
  for (drop_item_numbers(path); !path.empty(); drop_item_numbers(path)) {
    bare += path.front();
    path.remove_prefix(1);
  }
  return bare;
}

}  // namespace flow
