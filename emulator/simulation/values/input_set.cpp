#include "emulator/simulation/values/input_set.h"

#include <algorithm>
#include <bit>
#include <memory>

#include "emulator/simulation/devices/values/content_hash.h"

namespace nnemu {
namespace {

constexpr std::size_t kVerdictsRemembered = 16;

}  // namespace

HashedInputs::HashedInputs(ResultCache::Outputs values) : tensors(std::move(values)) {
  for (const cpu::Tensor& input : *tensors) hashes.push_back(hash_of(input.bytes));
  for (const cpu::Tensor& input : *tensors)
    hashes.push_back(hash_of(std::as_bytes(std::span(input.type.dimensions))));
}

std::vector<ContentHash> ReferenceModel::key_of(const HashedInputs& inputs) {
  if (!fingerprint_) fingerprint_ = result_cache_->fingerprint_of(model_);
  std::vector<ContentHash> key = inputs.hashes;
  key.push_back(*fingerprint_);
  return key;
}

std::shared_ptr<const ReferenceResult> ReferenceModel::evaluate(const HashedInputs& inputs) {
  if (result_cache_ != nullptr) {
    if (auto known = result_cache_->find<ReferenceResult>(key_of(inputs))) return known;
  }
  Result<std::vector<cpu::Tensor>> outputs = cpu::evaluate(model_, *inputs.tensors);
  const auto result = std::make_shared<ReferenceResult>();
  // Another attempt may find enough memory, but any other failure would happen again.
  const bool is_repeatable = outputs.status().code() != ResultCode::kOutOfMemory;
  if (outputs.ok()) {
    result->is_usable = std::ranges::all_of(*outputs, [](const cpu::Tensor& output) {
      return can_serve_as_reference(output.type.code, output.bytes);
    });
    result->outputs = std::move(*outputs);
  }
  if (result_cache_ != nullptr && is_repeatable) result_cache_->add<ReferenceResult>(key_of(inputs), result);
  return result;
}

std::optional<Verdict> InputSet::shared_verdict(Compared kind, std::span<const ContentHash> subject,
                                                const Tolerance& tolerance,
                                                const std::function<std::optional<Verdict>()>& compare) {
  ResultCache* const result_cache = model_->result_cache();
  if (result_cache == nullptr) return compare();
  std::vector<ContentHash> key = model_->key_of(inputs_);
  key.push_back(static_cast<ContentHash>(kind));
  for (const double limit : {tolerance.relative, tolerance.absolute, tolerance.steps})
    key.push_back(std::bit_cast<ContentHash>(limit));
  key.insert(key.end(), subject.begin(), subject.end());
  const auto verdict = result_cache->find_or_compute<Verdict>(key, [&] {
    const std::optional<Verdict> found = compare();
    return found ? std::make_shared<Verdict>(*found) : nullptr;
  });
  return verdict ? std::optional(*verdict) : std::nullopt;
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
