#pragma once

#include <gtest/gtest-spi.h>

#include <functional>
#include <string>

namespace nnemu::mock {

// Runs `work`, and returns the messages of the failures that it causes. Those failures do not fail the test.
inline std::string failures_of(const std::function<void()>& work) {
  testing::TestPartResultArray results;
  {
    const testing::ScopedFakeTestPartResultReporter reporter(&results);
    work();
  }
  std::string text;
  for (int at = 0; at < results.size(); ++at)
    text.append(results.GetTestPartResult(at).message()).append("\n");
  return text;
}

}  // namespace nnemu::mock
