#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/workload/reusable_execution.h"
#include "emulator/simulation/workload/workload_limits.h"

namespace nnemu {

// One compilation of a stream's model, with the burst and executions created from it.
struct CompiledModel {
  Status status;
  std::shared_ptr<Compilation> compilation;
  std::optional<Burst> burst;
  std::vector<std::unique_ptr<ReusableExecution>> idle_executions;
};

// The part of a stream that compiles its model, and recompiles it as its `on_error` settings say.
class Application {
 public:
  Application(Runtime& runtime, const StreamSpec& stream, WorkloadLimits& limits, ClientIndex client,
              std::string cache_directory);

  // Frees the current compilation, and then compiles as a newly started application would.
  Task<> launch();
  // Recompiles after an execution of `failed` has failed. Executions that failed together share one new
  // compilation.
  Task<> recover(std::shared_ptr<CompiledModel> failed);
  void exit() { current_.reset(); }

  // Is not null after launch().
  const std::shared_ptr<CompiledModel>& current() const { return current_; }
  bool recompiles() const { return stream_.on_error.recompile || stream_.on_error.devices; }

 private:
  Task<> compile(const std::vector<std::string>& devices);
  Result<std::shared_ptr<Compilation>> configure(const std::vector<std::string>& devices) const;

  Runtime& runtime_;
  const StreamSpec& stream_;
  WorkloadLimits& limits_;
  ClientIndex client_;
  std::string cache_directory_;
  std::shared_ptr<CompiledModel> current_;
  SharedFence recovering_;
};

}  // namespace nnemu
