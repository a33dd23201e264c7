#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/shell.h"

namespace nnemu::test {

// Records programs on the folder's phone.yaml, and replays them.
class RecordedProgram : public Shell {
 protected:
  // Leaves the recording in app/, and the replay's report in report().
  void expect_same_replay(const std::string& command) {
    ASSERT_EQ(run("rm -rf app; nnemu exec phone.yaml --json report.json --record app -- " + command), 0)
        << err;
    const nlohmann::json real = report()["streams"];
    ASSERT_EQ(run("nnemu run app/scenario.yaml --json report.json"), 0) << out << err;
    const nlohmann::json replayed = report()["streams"];
    ASSERT_EQ(replayed.size(), real.size());
    for (std::size_t at = 0; at < real.size(); ++at) {
      for (const char* field : {"name", "framework", "ok", "fallbacks", "plan", "partitions", "latency_ns"})
        EXPECT_EQ(replayed[at].at(field), real[at].at(field)) << field << " of stream " << at;
    }
  }
};

}  // namespace nnemu::test
