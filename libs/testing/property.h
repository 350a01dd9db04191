#pragma once

#include <cstdint>
#include <initializer_list>
#include <iostream>
#include <utility>

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

namespace snug::test {

// Uniform over [low, high], whatever size RapidCheck is trying.
inline int64_t Between(int64_t low, int64_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1));
}

inline bool OneIn(int64_t n) { return Between(1, n) == n; }

template <typename T>
T OneOf(std::initializer_list<T> choices) {
  return std::data(choices)[Between(0, std::ssize(choices) - 1)];
}

// Tries the property on `cases` inputs from a fixed seed, and prints a small one that fails.
template <typename Property>
bool Holds(int cases, Property&& property) {
  rc::detail::TestListenerAdapter quiet;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(std::forward<Property>(property), rc::detail::TestMetadata(),
                                rc::detail::TestParams{.seed = 1, .maxSuccess = cases}, quiet);
  const bool holds = result.is<rc::detail::SuccessResult>();
  if (!holds) rc::detail::printResultMessage(result, std::cerr);
  return holds;
}

}  // namespace snug::test
