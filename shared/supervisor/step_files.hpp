#pragma once

#include <string>

#include "shared/supervisor/attempt.hpp"

namespace flow {

class Spool;

/// The files through which a command and its run talk. They are deleted with this object.
class StepFiles {
 public:
  /// Makes them, names them in the spec's environment, and turns its script into arguments.
  /// Throws std::system_error.
  StepFiles(const Spool& spool, AttemptSpec& spec);
  StepFiles(const StepFiles&) = delete;
  StepFiles& operator=(const StepFiles&) = delete;
  ~StepFiles();

  /// Fills in the output and the directive.
  void collect(AttemptResult& result) const;

 private:
  std::string output_;
  std::string directive_;
  std::string script_;  ///< Empty unless the script is too long to be an argument.
};

}  // namespace flow
