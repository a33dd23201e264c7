#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "emulator/simulation/devices/values/result_cache.h"
#include "emulator/simulation/values/difference.h"

namespace nnemu {

// What the reference gives for one set of inputs.
struct ReferenceResult {
  std::size_t bytes() const { return outputs ? bytes_in(*outputs) : 0; }

  std::optional<std::vector<cpu::Tensor>> outputs;  // It is empty if the model fails on the inputs.
  bool is_usable = false;                           // See can_serve_as_reference().
};

// One value for each input of a model.
struct HashedInputs {
  explicit HashedInputs(ResultCache::Outputs values);
  std::size_t bytes() const { return bytes_in(*tensors); }

  ResultCache::Outputs tensors;
  std::vector<ContentHash> hashes;  // A hash of each input's bytes, followed by a hash of each input's shape.
};

// Computes a model's outputs with the CPU reference kernels.
class ReferenceModel {
 public:
  // `result_cache` may be null.
  explicit ReferenceModel(SharedModel model, ResultCache* result_cache = nullptr)
      : model_(std::move(model)), result_cache_(result_cache) {}

  std::shared_ptr<const ReferenceResult> evaluate(const HashedInputs& inputs);

  ResultCache* result_cache() const { return result_cache_; }
  // Returns a key for the reference on these inputs. There must be a result cache.
  std::vector<ContentHash> key_of(const HashedInputs& inputs);

 private:
  SharedModel model_;
  ResultCache* result_cache_;
  std::optional<ContentHash> fingerprint_;
};

// Says what is compared with a reference, so that the keys of different comparisons differ.
enum class Compared : std::uint8_t { kOutputs, kReplay, kOtherReference };

// One value for each input of a model, with the outputs that the reference gives for them.
class InputSet {
 public:
  // `model` must outlive this object. `name` is for messages, and may be empty.
  InputSet(ReferenceModel& model, HashedInputs inputs, std::string name = {})
      : model_(&model), inputs_(std::move(inputs)), name_(std::move(name)) {}
  InputSet(ReferenceModel& model, ResultCache::Outputs inputs)
      : InputSet(model, HashedInputs(std::move(inputs))) {}

  const std::string& name() const { return name_; }
  std::span<const cpu::Tensor> inputs() const { return *inputs_.tensors; }
  // Returns a hash of each input's bytes.
  std::span<const ContentHash> input_hashes() const { return hashes().first(inputs().size()); }
  // Returns input_hashes(), followed by a hash of each input's shape.
  std::span<const ContentHash> hashes() const { return inputs_.hashes; }

  // Returns the reference outputs, computing them on first use. Returns null if the model fails on these
  // inputs.
  const std::vector<cpu::Tensor>* reference() {
    if (!reference_) reference_ = model_->evaluate(inputs_);
    return reference_->outputs ? &*reference_->outputs : nullptr;
  }
  // Returns true if there are reference outputs and matching them is meaningful. See
  // can_serve_as_reference().
  bool has_usable_reference() { return reference() != nullptr && reference_->is_usable; }

  // Returns the verdict of a comparison with the reference, and calls `compare` only if no world has made the
  // same comparison. `subject` must identify the other side, among all that are of its `kind`.
  std::optional<Verdict> shared_verdict(Compared kind, std::span<const ContentHash> subject,
                                        const Tolerance& tolerance,
                                        const std::function<std::optional<Verdict>()>& compare);

  // Returns the cached verdict for outputs with these content hashes, or null. All users of one InputSet must
  // have the same tolerance, since they share these verdicts.
  const Verdict* recall(std::span<const Value> outputs) const;
  void remember(std::span<const Value> outputs, const Verdict& verdict);

 private:
  ReferenceModel* model_;
  HashedInputs inputs_;
  std::string name_;
  std::shared_ptr<const ReferenceResult> reference_;
  std::vector<std::pair<std::vector<ContentHash>, Verdict>> verdicts_;
};

}  // namespace nnemu
