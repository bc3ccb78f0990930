#pragma once

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <utility>

namespace flow {

/// Checks a RapidCheck property with a fixed seed. RC_PARAMS="seed=7 max_success=9999" tries
/// others.
template <typename Property>
void check_property(Property&& property) {
  ::setenv("RC_PARAMS", "seed=1", 0);
  CHECK(rc::check(std::forward<Property>(property)));
}

}  // namespace flow
