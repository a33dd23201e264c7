#include "emulator/workload/stimulus.h"

#include <algorithm>
#include <cstring>

#include "emulator/devices/cache/model_codec.h"
#include "emulator/random/random.h"
#include "emulator/values/stamp.h"

namespace nnemu {
namespace {

constexpr std::size_t kVerdictsRemembered = 16;

// Floats lie in [0, 1), like pixels, and are safe under a root or a logarithm. Integers are 0 or 1, which are
// safe as indices. Quantised values span their type.
cpu::Tensor random_input(const OperandType& type, Random& random) {
  cpu::Tensor tensor{type, std::vector<std::byte>(type.bytes())};
  if (type.extension || is_quantized(type.code)) {
    std::ranges::generate(tensor.bytes, [&] { return static_cast<std::byte>(random()); });
    return tensor;
  }
  const bool real = is_float(type.code);
  const auto draw = [&] {
    return real ? static_cast<float>(random() >> 40) * 0x1p-24F : static_cast<float>(random() >> 63);
  };
  if (type.code == OperandCode::kTensorFloat32) {
    for (std::size_t at = 0; at < tensor.bytes.size(); at += sizeof(float)) {
      const float value = draw();
      std::memcpy(&tensor.bytes[at], &value, sizeof(value));
    }
    return tensor;
  }
  std::vector<double> numbers(type.elements());
  std::ranges::generate(numbers, draw);
  return cpu::Tensor::from_numbers(type, numbers);
}

}  // namespace

Stimulus::Stimulus(const Surroundings& surroundings, const StreamSpec& stream, int variant)
    : model_(stream.model->model), known_results_(surroundings.known_results) {
  if (stream.inputs && !stream.inputs->empty()) {
    inputs_ = *stream.inputs;
  } else {
    Random random(surroundings.scenario.seed, fmt::format("inputs {}", variant), stream.name);
    for (std::size_t port = 0; port < stream.model->inputs.size(); ++port) {
      inputs_.push_back(random_input(model_->operands[model_->inputs[port]].type, random));
    }
  }
  inputs_.insert(inputs_.end(), stream.model->states.begin(), stream.model->states.end());
  for (const cpu::Tensor& input : inputs_) input_stamps_.push_back(stamp_of(input.bytes));
}

// Its key is unlike a device's, so that no result is judged against itself.
KnownResults::Outputs Stimulus::compute_reference() const {
  std::vector<Stamp> key;
  if (known_results_ != nullptr) {
    key = input_stamps_;
    for (const cpu::Tensor& input : inputs_)
      key.push_back(stamp_of(std::as_bytes(std::span(input.type.dimensions))));
    key.push_back(fingerprint_of(*model_));
    if (KnownResults::Outputs known = known_results_->find(key)) return known;
  }
  Result<std::vector<cpu::Tensor>> computed = cpu::evaluate(model_, inputs_);
  if (!computed.ok()) return nullptr;
  auto outputs = std::make_shared<const std::vector<cpu::Tensor>>(std::move(*computed));
  if (known_results_ != nullptr) known_results_->add(key, outputs);
  return outputs;
}

const std::vector<cpu::Tensor>* Stimulus::reference() {
  if (!reference_) reference_ = compute_reference();
  return reference_->get();
}

const Verdict* Stimulus::recall(std::span<const Value> outputs) const {
  for (const auto& [stamps, verdict] : verdicts_) {
    if (std::ranges::equal(stamps, outputs, {}, {}, &Value::stamp)) return &verdict;
  }
  return nullptr;
}

void Stimulus::remember(std::span<const Value> outputs, const Verdict& verdict) {
  std::vector<Stamp> stamps;
  for (const Value& output : outputs) stamps.push_back(output.stamp);
  if (std::ranges::count(stamps, Stamp::kUnknown) > 0) return;
  // The first is almost always the faultless result, so it is the last that makes room.
  if (verdicts_.size() == kVerdictsRemembered) verdicts_.pop_back();
  verdicts_.emplace_back(std::move(stamps), verdict);
}

}  // namespace nnemu
