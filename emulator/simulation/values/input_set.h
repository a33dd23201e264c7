#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "emulator/simulation/devices/values/result_cache.h"
#include "emulator/simulation/values/difference.h"

namespace nnemu {

// Computes a model's outputs with the CPU reference kernels.
class ReferenceModel {
 public:
  // `result_cache` may be null.
  explicit ReferenceModel(SharedModel model, ResultCache* result_cache = nullptr)
      : model_(std::move(model)), result_cache_(result_cache) {}

  // Returns null if the model fails on these inputs. `input_hashes` must identify the inputs.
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
  // `model` must outlive this object. `name` is for messages, and may be empty.
  InputSet(ReferenceModel& model, ResultCache::Outputs inputs, std::string name = {});

  const std::string& name() const { return name_; }
  std::span<const cpu::Tensor> inputs() const { return *inputs_; }
  // Returns a hash of each input's bytes.
  std::span<const ContentHash> input_hashes() const { return std::span(hashes_).first(inputs_->size()); }
  // Returns input_hashes(), followed by a hash of each input's shape.
  std::span<const ContentHash> hashes() const { return hashes_; }

  // Returns the reference outputs, computing them on first use. Returns null if the model fails on these
  // inputs.
  const std::vector<cpu::Tensor>* reference() {
    if (!reference_) compute_reference();
    return reference_->get();
  }
  // Returns true if there are reference outputs and matching them is meaningful. See
  // can_serve_as_reference().
  bool has_usable_reference() { return reference() != nullptr && reference_is_usable_; }

  // Returns the cached verdict for outputs with these content hashes, or null. All users of one InputSet must
  // have the same tolerance, since they share these verdicts.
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
