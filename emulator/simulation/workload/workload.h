#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/base/temporary_folder.h"
#include "emulator/simulation/workload/framework_backend.h"
#include "emulator/simulation/workload/stream.h"

namespace nnemu {

// The folder in which streams keep their compilation caches: the scenario's `cache_directory`, or else a
// temporary folder.
class CacheDirectory {
 public:
  explicit CacheDirectory(const Scenario& scenario);

  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::optional<TemporaryFolder> temporary_;
};

// Creates and starts the streams of a scenario. Stream n is client n of its World.
class Workload {
 public:
  explicit Workload(const StreamServices& services);

  std::vector<Unfinished> unfinished() const;
  std::vector<std::string> describe_waits() const;

 private:
  std::unique_ptr<Backend> make_backend(const StreamServices& services, ClientIndex client);

  CacheDirectory cache_;
  WorkloadLimits limits_;
  InputPools input_pools_;
  PartitionChains chains_;
  std::deque<Stream> streams_;
};

}  // namespace nnemu
