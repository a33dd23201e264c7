#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/base/temporary_folder.h"
#include "emulator/simulation/workload/framework_backend.h"
#include "emulator/simulation/workload/input_pool.h"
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

// Creates and starts the streams and stages of a scenario. They are the first clients of their World.
class Workload {
 public:
  explicit Workload(const StreamServices& services);

  std::vector<Unfinished> unfinished() const;
  std::vector<std::string> describe_waits() const;

 private:
  std::unique_ptr<Stream> make_stream(const Stream::Setup& setup, const std::string& name);
  std::unique_ptr<Backend> make_backend(const Stream::Setup& setup);

  CacheDirectory cache_;
  WorkloadLimits limits_;
  InputPools input_pools_;
  PartitionChains chains_;
  std::vector<std::unique_ptr<Stream>> streams_;  // The index is a ClientIndex.
};

}  // namespace nnemu
