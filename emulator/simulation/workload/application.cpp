#include "emulator/simulation/workload/application.h"

#include <utility>

namespace nnemu {

Application::Application(const Scheduler& scheduler, const StreamSpec& stream, WorkloadLimits& limits,
                         std::unique_ptr<Backend> backend)
    : scheduler_(scheduler), stream_(stream), limits_(limits), backend_(std::move(backend)) {}

Task<> Application::compile(Backend::Targets targets) {
  limits_.count_compilation(stream_, scheduler_.now());
  Task<std::shared_ptr<CompiledModel>> compiling =
      backend_->compile(targets, current_ ? current_->status : Status());
  current_ = co_await compiling;
  co_return Done();
}

Task<> Application::launch() {
  exit();
  co_await compile(Backend::Targets::kUsual);
  if (!current_->status.ok() && has_other_targets()) co_await compile(Backend::Targets::kOnError);
  co_return Done();
}

Task<> Application::recover(std::shared_ptr<CompiledModel> failed) {
  if (const SharedFence in_progress = recovering_) {
    co_await Signal(*in_progress);
  } else if (recompiles() && failed == current_) {
    recovering_ = std::make_shared<Fence>();
    const Backend::Targets targets =
        has_other_targets() ? Backend::Targets::kOnError : Backend::Targets::kUsual;
    co_await compile(targets);
    std::exchange(recovering_, nullptr)->signal();
  }
  co_return Done();
}

}  // namespace nnemu
