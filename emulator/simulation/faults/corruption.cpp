#include "emulator/simulation/faults/corruption.h"

#include <algorithm>
#include <bit>
#include <boost/random/uniform_int_distribution.hpp>
#include <boost/random/uniform_real_distribution.hpp>
#include <cmath>
#include <limits>

#include "cpu_ref/executor.h"
#include "cpu_ref/tensor.h"

namespace nnemu {
namespace {

bool is_boolean(const OperandType& type) {
  return type.code == OperandCode::kBool || type.code == OperandCode::kTensorBool8;
}

std::size_t pick(std::size_t count, Random& random) {
  return boost::random::uniform_int_distribution<std::size_t>(0, count - 1)(random);
}

// Returns the lowest and the highest number that the type can store.
std::pair<double, double> range_of(const OperandType& type) {
  if (is_boolean(type)) return {0, 1};
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (is_float(type.code)) return {-kInfinity, kInfinity};
  const std::vector<double> ends = cpu::Tensor::from_numbers(type, std::vector{-0x1p40, 0x1p40}).numbers();
  return {ends[0], ends[1]};
}

// Sets floats to NaN. Integers have no NaN, so each is set to the end of its range that is further away.
void set_to_nan(const OperandType& type, std::span<double> numbers) {
  const auto [lowest, highest] = range_of(type);
  for (double& number : numbers) {
    const double far_end = number - lowest > highest - number ? lowest : highest;
    number = is_float(type.code) ? std::numeric_limits<double>::quiet_NaN() : far_end;
  }
}

// Adds enough noise to exceed any usual tolerance: 10% to 50% of the largest magnitude, and at least 2 for
// integers.
void add_noise(const OperandType& type, std::span<double> numbers, Random& random) {
  double peak = 0;
  for (const double number : numbers) {
    if (std::isfinite(number)) peak = std::max(peak, std::abs(number - type.zero_point));
  }
  if (peak == 0) peak = 1;
  const auto [lowest, highest] = range_of(type);
  for (double& number : numbers) {
    double shift = peak * boost::random::uniform_real_distribution<>(0.1, 0.5)(random);
    if (!is_float(type.code)) shift = std::max(shift, 2.0);
    if (random.chance(0.5)) shift = -shift;
    // The shift is reversed if it would leave the type's range, where clamping could undo it.
    number += number + shift < lowest || number + shift > highest ? -shift : shift;
  }
}

// Flips the top bit of one integer, or the top exponent bit of one float. A low bit would stay within the
// tolerance.
void flip_bit(const OperandType& type, std::span<std::byte> bytes, Random& random) {
  const std::size_t size = std::clamp<std::size_t>(type.element_bytes(), 1, bytes.size());
  const auto bit = static_cast<std::byte>(is_boolean(type) ? 0x01 : is_float(type.code) ? 0x40 : 0x80);
  const std::size_t top_byte = std::endian::native == std::endian::little ? size - 1 : 0;
  bytes[pick(bytes.size() / size, random) * size + top_byte] ^= bit;
}

void change_numbers(Corrupt kind, const OperandType& type, std::span<std::byte> bytes, Random& random) {
  std::vector<double> numbers = cpu::Tensor{type, {bytes.begin(), bytes.end()}}.numbers();
  // Noise has no meaning for a boolean. set_to_nan() inverts it, by choosing the far end of its range.
  if (kind == Corrupt::kNan || is_boolean(type)) {
    set_to_nan(type, numbers);
  } else {
    add_noise(type, numbers, random);
  }
  std::ranges::copy(cpu::Tensor::from_numbers(type, numbers).bytes, bytes.begin());
}

// Corrupts some of a model's tensors as soon as they are written, so that later operations read the damage.
class TensorCorrupter final : public cpu::RunObserver {
 public:
  TensorCorrupter(const Model& model, const FiredFaults& fault) : model_(model), fault_(fault) {}

  Status operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                       std::span<std::byte* const> outputs) override {
    if (&model != &model_) return {};
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      const OperandType& type = operation.outputs[at];
      if (outputs[at] != nullptr &&
          std::ranges::count(fault_.targets, model.operations[index].outputs[at]) > 0)
        corrupt(*fault_.as<Corrupt>(), type, {outputs[at], type.bytes()}, *fault_.random);
    }
    return {};
  }

  // A corrupted value may keep a loop from ending.
  Status loop_continues() override {
    return ++iterations_ < 1'000'000 ? Status() : op_failed("the loop does not end");
  }

 private:
  const Model& model_;
  const FiredFaults& fault_;
  int iterations_ = 0;
};

}  // namespace

void corrupt(Corrupt kind, const OperandType& type, std::span<std::byte> bytes, Random& random,
             std::span<const std::byte> previous) {
  if (bytes.empty()) return;
  switch (kind) {
    case Corrupt::kNoise:
    case Corrupt::kNan:
    // Failed work leaves undefined outputs. They get noise, because zeros might be correct by chance.
    case Corrupt::kSilentFailure:
      return change_numbers(kind, type, bytes, random);
    case Corrupt::kBitFlip:
      return flip_bit(type, bytes, random);
    case Corrupt::kZeros:
    case Corrupt::kStale:
      std::ranges::fill(bytes, std::byte{0});
      if (kind == Corrupt::kStale)
        std::copy_n(previous.begin(), std::min(previous.size(), bytes.size()), bytes.begin());
  }
}

std::span<std::byte> OutputCorrupter::bytes_of(const Argument& output, std::size_t index,
                                               std::span<const OutputShape> shapes) {
  if (output.buffer != BufferToken::kNone) return hardware_.buffer_bytes(output.buffer);
  if (index >= shapes.size()) return {output.data, output.length};
  const OperandType& type = model_.operands[model_.outputs[index]].type;
  return {output.data, std::min(output.length, type.with_dimensions(shapes[index].dimensions).bytes())};
}

void OutputCorrupter::rerun_with_corrupt_operators(const ExecuteRequest& request,
                                                   std::span<const OutputShape> shapes,
                                                   const FiredFaults& fired_faults) {
  // The inputs are copied, because an operation that only reshapes may share its input's bytes.
  std::vector<std::vector<std::byte>> copies;
  std::vector<cpu::Binding> inputs;
  for (const Argument& input : request.inputs) {
    const std::span<const std::byte> bytes = bytes_of(input, 0, {});
    std::vector<std::byte>& copy = copies.emplace_back(bytes.begin(), bytes.end());
    inputs.push_back({copy.data(), copy.size(), input.dimensions});
  }
  std::vector<cpu::Binding> outputs;
  for (const Argument& output : request.outputs) {
    const std::span<std::byte> bytes = bytes_of(output, outputs.size(), shapes);
    outputs.push_back({bytes.data(), bytes.size(), output.dimensions});
    if (output.hash != nullptr) *output.hash = ContentHash::kUnknown;
  }
  TensorCorrupter corrupter(model_, fired_faults);
  cpu::Executor executor(SharedModel(SharedModel(), &model_), schedule_.device().numerics);
  if (executor.run(inputs, outputs, &corrupter).ok()) return;
  // The damage stopped a later operation, as a wrong index does. The device has already reported success, so
  // its outputs are undefined.
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    corrupt(Corrupt::kNoise, model_.operands[model_.outputs[index]].type,
            {outputs[index].data, outputs[index].length}, *fired_faults.random);
  }
}

void OutputCorrupter::after_success(const ExecuteRequest& request, std::span<const OutputShape> shapes,
                                    const FiredFaults& fired_faults) {
  const bool has_targets = !fired_faults.targets.empty();
  if (has_targets && !request.timing_only) rerun_with_corrupt_operators(request, shapes, fired_faults);
  const Corrupt* kind = has_targets ? nullptr : fired_faults.as<Corrupt>();
  const bool saves_outputs = schedule_.serves_stale_outputs();
  if (request.timing_only || (kind == nullptr && !saves_outputs)) return;
  previous_.resize(request.outputs.size());

  bool done = false;
  for (std::size_t index = 0; index < request.outputs.size(); ++index) {
    const Argument& output = request.outputs[index];
    const ContentHash hash = output.hash != nullptr ? *output.hash : ContentHash::kUnknown;
    SavedOutput& previous = previous_[index];
    const bool must_save = saves_outputs && (hash == ContentHash::kUnknown || hash != previous.hash);
    const bool must_corrupt = kind != nullptr && !done;
    if (output.omitted() || (!must_save && !must_corrupt)) continue;

    const std::span<std::byte> bytes = bytes_of(output, index, shapes);
    SavedOutput computed;
    if (must_save) computed = {{bytes.begin(), bytes.end()}, hash};
    if (must_corrupt) {
      corrupt(*kind, model_.operands[model_.outputs[index]].type, bytes, *fired_faults.random,
              previous.bytes);
      if (output.hash != nullptr) *output.hash = ContentHash::kUnknown;
      // A bit flip changes only one bit across all outputs.
      done = *kind == Corrupt::kBitFlip && !bytes.empty();
    }
    if (must_save) previous = std::move(computed);
  }
}

}  // namespace nnemu
