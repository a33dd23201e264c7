#pragma once

#include <optional>
#include <span>
#include <vector>

#include "emulator/devices/virtual_device.h"
#include "emulator/values/judge.h"
#include "emulator/values/known_results.h"

namespace nnemu {

// One set of inputs for a stream's model, with the answer that the reference gives for them.
class Stimulus {
 public:
  // The stream's own inputs, or else the `variant`th seeded random ones. Recurrent state is at its start.
  Stimulus(const Surroundings& surroundings, const StreamSpec& stream, int variant);

  std::span<const cpu::Tensor> inputs() const { return inputs_; }
  std::span<const Stamp> input_stamps() const { return input_stamps_; }

  // Computed at first need. Null if the reference cannot run the model on these inputs.
  const std::vector<cpu::Tensor>* reference();

  // The verdict on outputs with these stamps, if it was remembered.
  const Verdict* recall(std::span<const Value> outputs) const;
  void remember(std::span<const Value> outputs, const Verdict& verdict);

 private:
  KnownResults::Outputs compute_reference() const;

  SharedModel model_;
  KnownResults* known_results_;
  std::vector<cpu::Tensor> inputs_;
  std::vector<Stamp> input_stamps_;
  std::optional<KnownResults::Outputs> reference_;
  std::vector<std::pair<std::vector<Stamp>, Verdict>> verdicts_;
};

}  // namespace nnemu
