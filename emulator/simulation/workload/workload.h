#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "emulator/base/temporary_folder.h"
#include "emulator/simulation/workload/stream.h"

namespace nnemu {

// Where streams keep their compilation caches: the scenario's directory, or one that goes with the run.
class CacheDirectory {
 public:
  explicit CacheDirectory(const Scenario& scenario);

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<TemporaryFolder> temporary_;
};

// The streams of a scenario, started. Their clients are the first of their world.
class Workload {
 public:
  explicit Workload(const StreamServices& services);

  std::vector<Unfinished> unfinished() const;
  std::vector<std::string> describe_waits() const;

 private:
  CacheDirectory cache_;
  WorkloadLimits limits_;
  InputPools input_pools_;
  std::deque<Stream> streams_;
};

}  // namespace nnemu
