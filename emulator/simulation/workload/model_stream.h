#pragma once

#include <memory>

#include "emulator/simulation/workload/application.h"
#include "emulator/simulation/workload/input_pool.h"
#include "emulator/simulation/workload/stream.h"

namespace nnemu {

// A stream or stage that runs a model as an application would. It compiles the model, executes it for each
// request, retries as its `on_error` says, and has the results checked.
class ModelStream final : public Stream {
 public:
  ModelStream(const Setup& setup, InputPools& input_pools, std::unique_ptr<Backend> backend);

 private:
  Task<> launch() override { return application_.launch(); }
  void exit() override { application_.exit(); }
  Task<> execute(Run& run) override;

  Task<Status> compute_fenced(ReusableExecution& execution, Run& run);
  void judge_result(ReusableExecution& reusable, ExecutionEnded& ended);
  void judge_unsent_inputs(const ExecutionValues& values, ExecutionEnded& ended);

  Judge& judge_;
  InputSequence inputs_;
  Application application_;
  bool copies_may_be_corrupt_;
  // These say whether the inputs that no execution will send have been checked, for each cause of changed
  // values.
  bool numerics_covered_ = false;
  bool stale_cache_covered_ = false;
  bool translation_covered_ = false;
};

}  // namespace nnemu
