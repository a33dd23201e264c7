#include "emulator/simulation/values/input_set.h"

#include <algorithm>
#include <memory>

#include "emulator/simulation/devices/values/content_hash.h"

namespace nnemu {
namespace {

constexpr std::size_t kVerdictsRemembered = 16;

}  // namespace

// The cache key has a different layout from a device's key, so that a result is never compared with itself.
ResultCache::Outputs ReferenceModel::evaluate(std::span<const cpu::Tensor> inputs,
                                              std::span<const ContentHash> input_hashes) {
  const auto compute = [&]() -> ResultCache::Outputs {
    Result<std::vector<cpu::Tensor>> outputs = cpu::evaluate(model_, inputs);
    return outputs.ok() ? std::make_shared<const std::vector<cpu::Tensor>>(std::move(*outputs)) : nullptr;
  };
  if (result_cache_ == nullptr) return compute();
  if (!fingerprint_) fingerprint_ = fingerprint_of(*model_);
  std::vector<ContentHash> key(input_hashes.begin(), input_hashes.end());
  key.push_back(*fingerprint_);
  return result_cache_->find_or_compute(key, compute);
}

InputSet::InputSet(ReferenceModel& model, ResultCache::Outputs inputs, std::string name)
    : model_(&model), inputs_(std::move(inputs)), name_(std::move(name)) {
  for (const cpu::Tensor& input : *inputs_) hashes_.push_back(hash_of(input.bytes));
  for (const cpu::Tensor& input : *inputs_)
    hashes_.push_back(hash_of(std::as_bytes(std::span(input.type.dimensions))));
}

void InputSet::compute_reference() {
  const ResultCache::Outputs& outputs = reference_.emplace(model_->evaluate(*inputs_, hashes_));
  reference_is_usable_ = outputs && std::ranges::all_of(*outputs, [](const cpu::Tensor& output) {
                           return can_serve_as_reference(output.type.code, output.bytes);
                         });
}

const Verdict* InputSet::recall(std::span<const Value> outputs) const {
  for (const auto& [hashes, verdict] : verdicts_) {
    if (std::ranges::equal(hashes, outputs, {}, {}, &Value::hash)) return &verdict;
  }
  return nullptr;
}

void InputSet::remember(std::span<const Value> outputs, const Verdict& verdict) {
  if (outputs.empty() || std::ranges::count(outputs, ContentHash::kUnknown, &Value::hash) > 0) return;
  std::vector<ContentHash> hashes;
  for (const Value& output : outputs) hashes.push_back(output.hash);
  // The first verdict is almost always for the fault-free result, so the newest entry is the one to evict.
  if (verdicts_.size() == kVerdictsRemembered) verdicts_.pop_back();
  verdicts_.emplace_back(std::move(hashes), verdict);
}

}  // namespace nnemu
