#include "emulator/models/lowering/run_time_cache.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace nnemu::source {

SpecializedNode::SpecializedNode(SharedModel model, Values results, cpu::Numerics numerics)
    : model_(std::move(model)), results_(std::move(results)), numerics_(std::move(numerics)) {}

Result<std::vector<cpu::Tensor>> SpecializedNode::run(std::span<const cpu::Binding> inputs) const {
  std::vector<cpu::Tensor> tensors;
  std::vector<cpu::Binding> outputs;
  for (const Value& result : results_) {
    std::vector<std::byte>& bytes = tensors.emplace_back(cpu::Tensor{result.type}).bytes;
    if (result.constant) {
      bytes.assign(result.constant->bytes().begin(), result.constant->bytes().end());
      continue;
    }
    bytes.resize(model_->operands[model_->outputs[outputs.size()]].type.bytes());
    outputs.push_back({bytes.data(), bytes.size()});
  }
  if (!model_) return tensors;

  std::optional<cpu::Executor> executor;
  if (const std::lock_guard lock(mutex_); !idle_executors_.empty()) {
    executor = std::move(idle_executors_.back());
    idle_executors_.pop_back();
  }
  if (!executor) executor.emplace(model_, numerics_);
  NNEMU_TRY(executor->run(inputs, outputs));
  const std::lock_guard lock(mutex_);
  idle_executors_.push_back(*std::move(executor));
  return tensors;
}

SpecializationCache::Entry SpecializationCache::find_or_make(const std::string& key,
                                                             const cpu::Numerics& numerics,
                                                             const std::function<Entry()>& make) {
  // Each form holds its own packed weights, and a size that keeps changing would add forms without end.
  constexpr std::size_t kMostForms = 8;
  {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find_if(
        forms_, [&](const Form& form) { return form.key == key && form.numerics == numerics; });
    if (found != forms_.end()) {
      std::rotate(found, found + 1, forms_.end());
      return forms_.back().node;
    }
  }
  Entry node = make();
  const std::lock_guard lock(mutex_);
  if (forms_.size() == kMostForms) forms_.erase(forms_.begin());
  forms_.push_back({key, numerics, node});
  return node;
}

}  // namespace nnemu::source
