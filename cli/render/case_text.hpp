#pragma once

#include <string>

namespace flow {

struct CaseReport;
struct Terminal;

/// A failed case's expected and got, and its timeline, as printable lines.
std::string describe_case_failures(const CaseReport& report, const Terminal& terminal);

}  // namespace flow
