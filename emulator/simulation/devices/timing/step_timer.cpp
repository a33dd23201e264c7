#include "emulator/simulation/devices/timing/step_timer.h"

#include <algorithm>
#include <cmath>

#include "runtime/device/request.h"

namespace nnemu {

void StaticTime::add(const OperationTime& operation) {
  traffic_ += operation.traffic;
  if (operation.listed != nullptr && !operation.listed->is_fixed()) {
    varying_.push_back(operation.listed);
    return;
  }
  exact_ += operation.expected();
  fixed_ = to_step_duration(exact_);
}

Status StepTimer::add(const OperationTime& operation) {
  if (deadline_in_ && elapsed() >= *deadline_in_) {
    return failure(ResultCode::kMissedDeadlineTransient,
                   "the deadline passed after {}, with operations still to run", to_string(*deadline_in_));
  }
  if (operation.listed == nullptr) {
    elapsed_ += operation.modelled();
  } else {
    elapsed_ += static_cast<double>(operation.listed->draw(random_).count());
    repeatable_ = repeatable_ && operation.listed->is_fixed();
  }
  return {};
}

ops::OperationLoad StepTimer::load_of(const Model& model, const OperationView& operation) const {
  return &model == main_model_ || is_control_flow(operation.code) ? ops::OperationLoad()
                                                                  : ops::load_of(operation);
}

OperationTime StepTimer::time_of(const Model& model, OperationIndex index,
                                 const ops::OperationLoad& load) const {
  return &model == main_model_ ? OperationTime() : latency_.operation(model, model.operations[index], load);
}

Status StepTimer::add(const Model& model, OperationIndex index, const OperationTime& time) {
  if (&model != main_model_) return add(time);
  // An IF or WHILE is reported after the operations that it ran, so their time is already included.
  if (!(*counted_)[position(index)]) elapsed_ = before_operation_;
  before_operation_ = elapsed_;
  return {};
}

Status StepTimer::operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                                std::span<std::byte* const>) {
  return add(model, index, time_of(model, index, load_of(model, operation)));
}

void StepTimer::skip_iterations() {
  if (!repeatable_) return;
  OpenLoop& loop = loops_.back();
  const double end = std::min(loop.entered + static_cast<double>(loop_timeout_.count()),
                              static_cast<double>(deadline_in_.value_or(Duration::max()).count()));
  const double iterations = std::floor((end - elapsed_) / loop.iteration_length) - 1;
  if (iterations > 0) elapsed_ += iterations * loop.iteration_length;
  loop.iteration_began = elapsed_;
}

Status StepTimer::loop_continues() {
  OpenLoop& loop = loops_.back();
  // Each iteration takes a minimum time, so that an endless loop reaches its timeout even if its operations
  // cost nothing.
  elapsed_ = std::max(elapsed_, loop.iteration_began + static_cast<double>(kMinLoopIterationTime.count()));
  loop.iteration_length = elapsed_ - loop.iteration_began;
  loop.iteration_began = elapsed_;
  if (to_duration(elapsed_ - loop.entered) <= loop_timeout_) return {};
  return failure(ResultCode::kMissedDeadlineTransient, "the loop ran past its timeout of {}",
                 to_string(loop_timeout_));
}

}  // namespace nnemu
