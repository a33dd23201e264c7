#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "emulator/simulation/devices/values/result_cache.h"
#include "emulator/simulation/values/difference.h"

namespace nnemu {

// Computes what a model gives on the CPU reference.
class ReferenceModel {
 public:
  // `result_cache` may be null.
  explicit ReferenceModel(SharedModel model, ResultCache* result_cache = nullptr)
      : model_(std::move(model)), result_cache_(result_cache) {}

  // Returns null if the model fails on these inputs. `input_hashes` identify them.
  ResultCache::Outputs evaluate(std::span<const cpu::Tensor> inputs,
                                std::span<const ContentHash> input_hashes);

 private:
  SharedModel model_;
  ResultCache* result_cache_;
  std::optional<ContentHash> fingerprint_;
};

// One value for each input of a model, with the outputs that the reference gives for them.
class InputSet {
 public:
  // `model` must outlive it. `name` is for messages, and may be empty.
  InputSet(ReferenceModel& model, ResultCache::Outputs inputs, std::string name = {});

  const std::string& name() const { return name_; }
  std::span<const cpu::Tensor> inputs() const { return *inputs_; }
  // A hash of each input's bytes.
  std::span<const ContentHash> input_hashes() const { return std::span(hashes_).first(inputs_->size()); }
  // Those, followed by a hash of each input's shape.
  std::span<const ContentHash> hashes() const { return hashes_; }

  // It is computed when first needed. Returns null if the reference cannot run the model on these inputs.
  const std::vector<cpu::Tensor>* reference() {
    if (!reference_) compute_reference();
    return reference_->get();
  }
  // True if there is a reference, and matching it proves something.
  bool has_usable_reference() { return reference() != nullptr && reference_is_usable_; }

  // Returns the verdict on outputs with these stamps, if it was remembered. All who remember verdicts here
  // must have the same tolerance.
  const Verdict* recall(std::span<const Value> outputs) const;
  void remember(std::span<const Value> outputs, const Verdict& verdict);

 private:
  void compute_reference();

  ReferenceModel* model_;
  ResultCache::Outputs inputs_;
  std::string name_;
  std::vector<ContentHash> hashes_;
  std::optional<ResultCache::Outputs> reference_;
  bool reference_is_usable_ = false;
  std::vector<std::pair<std::vector<ContentHash>, Verdict>> verdicts_;
};

}  // namespace nnemu
