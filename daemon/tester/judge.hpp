#pragma once

#include <vector>

#include "shared/protocol/test_report.hpp"

namespace flow {

struct CaseHistory;
struct TestCase;

/// Each way in which what happened is not what the case expects.
std::vector<TestFailure> judge_case(const TestCase& test, const CaseHistory& history);

}  // namespace flow
