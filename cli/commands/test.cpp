#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "cli/client/test_process.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/case_text.hpp"
#include "cli/render/junit.hpp"
#include "shared/base/error.hpp"
#include "shared/testing/test_file.hpp"

namespace flow {
namespace {

struct TestSummary {
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::vector<CaseReport> cases;
  FLOW_FIELDS(passed, failed, cases)
};

/// Hidden folders and other people's packages are passed over, and so is JSON with no flow beside
/// it.
std::vector<std::string> test_files_under(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> found;
  for (fs::recursive_directory_iterator entry(folder,
                                              fs::directory_options::skip_permission_denied);
       entry != fs::end(entry); ++entry) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "node_modules") {
      entry.disable_recursion_pending();
    } else if (name.ends_with(".test.yaml") || name.ends_with(".test.yml") ||
               (is_test_file_name(name) && flow_file_beside(entry->path()))) {
      found.push_back(entry->path().lexically_normal());
    }
  }
  std::ranges::sort(found);
  if (!found.empty()) return found;
  throw invalid(
      fmt::format("there is no test file in or under '{}': write NAME.test.yaml beside "
                  "the flow NAME.yaml, as 'flowctl test --help' shows",
                  folder));
}

std::vector<std::string> test_files_meant_by(const std::string& path) {
  if (!std::filesystem::exists(path)) throw invalid(fmt::format("there is no file '{}'", path));
  if (std::filesystem::is_directory(path)) return test_files_under(path);
  if (is_test_file_name(path)) return {path};
  if (const auto beside = test_file_beside(path)) return {*beside};
  throw invalid(fmt::format("{} has no tests: write them in {}", path,
                            std::filesystem::path(path).replace_extension(".test.yaml").string()));
}

std::vector<std::string> chosen_test_files(const Arguments& arguments) {
  if (!arguments.has("FILE")) return test_files_under(".");
  std::vector<std::string> files;
  for (const std::string& path : arguments.all("FILE")) {
    // As *.yaml gives both a flow and its tests.
    for (std::string& file : test_files_meant_by(path)) {
      if (!std::ranges::contains(files, file)) files.push_back(std::move(file));
    }
  }
  return files;
}

void print_test_case(const Context& context, const CaseReport& report, bool opens_file) {
  const Terminal& out = context.out();
  std::string text = opens_file ? out.paint(printable(report.file), Colour::kBold) + '\n' : "";
  if (report.passed) {
    text += fmt::format("  {}    {}\n", out.paint("ok", Colour::kGreen), printable(report.name));
  } else {
    text +=
        fmt::format("  {}  {} ({}:{})\n{}", out.paint("FAIL", Colour::kRed), printable(report.name),
                    printable(report.file), report.line, describe_case_failures(report, out));
  }
  out.write(text);
}

TestSummary run_test_cases(const Context& context, const Arguments& arguments) {
  TestSummary summary;
  TestProcess process(arguments.text("--filter"), chosen_test_files(arguments));
  while (auto report = process.next()) {
    const bool opens_file = summary.cases.empty() || summary.cases.back().file != report->file;
    if (!context.json()) print_test_case(context, *report, opens_file);
    ++(report->passed ? summary.passed : summary.failed);
    summary.cases.push_back(std::move(*report));
  }
  if (!summary.cases.empty()) return summary;
  throw invalid(fmt::format("no case has '{}' in its name", arguments.text("--filter")));
}

int test_flows(Context& context, const Arguments& arguments) {
  const Fd junit = arguments.has("--junit") ? open_report_file(arguments.text("--junit")) : Fd();
  TestSummary summary;
  try {
    summary = run_test_cases(context, arguments);
  } catch (const Error& error) {
    if (junit) write_all(junit.get(), JunitReport::render_error(error.code(), error.what()));
    throw;
  }
  if (junit) write_all(junit.get(), JunitReport::render_cases(summary.cases));
  context.result(to_raw_json(summary),
                 fmt::format("{} passed, {} failed", summary.passed, summary.failed));
  return summary.failed == 0 ? 0 : kExitFailed;
}

}  // namespace

Command test_command() {
  return {
      .name = "test",
      .summary = "Test flows with mocks, on a virtual clock",
      .details =
          "Runs the cases in NAME.test.yaml on the flow NAME.yaml beside it. Days of waiting take "
          "no time. It needs no daemon, and runs no step's command unless the case lists that step "
          "under 'real'. A step's 'if' does run, unless it is mocked. A test file looks like "
          "this:\n"
          "tests: [{name: retries, mock: {deploy: [{exit: 1}, {exit: 0}]}, expect: {attempts: "
          "{deploy: 2}}}]\n"
          "It exits 0 if every case passed, 1 if one failed, and 2 if a file is wrong.",
      .positionals = {{"FILE",
                       "A test file, a flow's file or a folder (default: all under this folder)",
                       Count::kAny, Complete::kFile}},
      .options = {{"--filter", "TEXT", "Run only the cases that have this in their name", 'k'},
                  {.name = "--junit",
                   .value = "FILE",
                   .help = "Write a JUnit report",
                   .complete = Complete::kFile}},
      .examples = {{"flowctl test", "Run every test file in and under this folder"},
                   {"flowctl test release.yaml -k sign-off", "Run some cases of one flow"}},
      .handler = test_flows,
      .offline = true};
}

}  // namespace flow
