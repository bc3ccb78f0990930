#include "shared/supervisor/step_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <system_error>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/folders.hpp"
#include "shared/protocol/directive.hpp"
#include "shared/supervisor/step_output.hpp"

namespace flow {
namespace {

/// Linux allows 128 KiB for one argument.
constexpr std::size_t kLongestScriptArgument = std::size_t{120} << 10;

/// Empty where the command deleted the file or put something else in its place.
std::string read_step_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) {
    return {};
  }
  std::string bytes = read_all(open_file(path, O_RDONLY | O_NONBLOCK).get(), kMaxOutputBytes);
  if (bytes.size() > kMaxOutputBytes) bytes.resize(kMaxOutputBytes + 1);
  return bytes;
}

}  // namespace

StepFiles::StepFiles(const Spool& spool, AttemptSpec& spec)
    : output_(spool.side_file(spec.id.text(), SideFile::kOutput)),
      directive_(spool.side_file(spec.id.text(), SideFile::kDirective)) {
  const std::string sandbox = spec.sandbox.text();
  make_private_folder(spool.sandbox(sandbox));  // An earlier step may have deleted it.
  if (spec.script && (spec.script_in_file || spec.script->size() > kLongestScriptArgument)) {
    script_ = spool.side_file(spec.id.text(), SideFile::kScript);
    write_all(open_file(script_, O_WRONLY | O_CREAT | O_TRUNC).get(), *spec.script);
    spec.arguments.push_back(script_);
  } else if (spec.script) {
    spec.arguments.emplace_back("-c");
    spec.arguments.push_back(std::move(*spec.script));
  }
  open_file(output_, O_WRONLY | O_CREAT | O_EXCL);
  spec.environment.push_back("FLOW_SANDBOX_DIR=" + spool.sandbox(sandbox));
  spec.environment.push_back("FLOW_INPUT=" + spool.input(sandbox));
  spec.environment.push_back("FLOW_OUTPUT=" + output_);
  spec.environment.push_back(std::string(kDirectiveVariable) + '=' + directive_);
  spec.environment.push_back(std::string(kAttemptVariable) + spec.id.text());
}

StepFiles::~StepFiles() {
  remove_tree(output_);
  remove_tree(directive_);
  if (!script_.empty()) remove_tree(script_);
}

void StepFiles::collect(AttemptResult& result) const {
  try {
    result.output = read_step_file(output_);
    result.directive = read_step_file(directive_);
  } catch (const std::system_error& error) {
    result = {.ending = Ending::kLogFailed, .detail = std::string("Cannot read ") + error.what()};
  }
}

bool is_failure(const AttemptResult& result) {
  if (result.ending != Ending::kExited || result.code != 0) return true;
  try {
    parse_step_output(result.output);
    if (result.directive.empty()) return false;
    const Directive::Kind kind = Directive::decode(result.directive).kind;
    return kind == Directive::Kind::kFail || kind == Directive::Kind::kRetry;
  } catch (const Error&) {
    return true;
  }
}

}  // namespace flow
