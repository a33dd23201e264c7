#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "emulator/models/precision.h"
#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/operator_class.h"

// Lists the numbers that calibration fits, and converts between them and a device's `latency`.
namespace nnemu::calibrate {

// A term is one of the costs that make up a device's latency, and is named after its key under `latency`.
enum class Term { kCompute, kMemory, kWeights, kSpill, kPerOperation, kDispatch, kTransfer, kReload };
Names<Term> names_of(Term);
// Parses a list such as "compute,memory". Throws InputError.
std::vector<Term> parse_terms(std::string_view list);

// The precisions that have speeds of their own. 4-bit weights use the speeds of their activations.
inline constexpr std::array kFittedPrecisions = {ModelPrecision::kFloat32, ModelPrecision::kFloat16,
                                                 ModelPrecision::kInt8, ModelPrecision::kW8a16};

// Compute has one cost for each class and precision. Each of the other terms has one, and they come last.
inline constexpr std::size_t kComputeCosts = kOperatorClassCount * kFittedPrecisions.size();
inline constexpr std::size_t kCostCount = kComputeCosts + static_cast<std::size_t>(Term::kReload);

constexpr std::size_t cost_of(OperatorClass kind, ModelPrecision precision) {
  return static_cast<std::size_t>(kind) * kFittedPrecisions.size() + static_cast<std::size_t>(precision);
}
constexpr std::size_t cost_of(Term term) { return kComputeCosts + static_cast<std::size_t>(term) - 1; }
constexpr Term term_of(std::size_t cost) {
  return cost < kComputeCosts ? Term::kCompute : static_cast<Term>(cost - kComputeCosts + 1);
}
// These two apply only to the costs of compute.
constexpr OperatorClass class_of(std::size_t cost) {
  return static_cast<OperatorClass>(cost / kFittedPrecisions.size());
}
constexpr ModelPrecision precision_at(std::size_t cost) {
  return kFittedPrecisions[cost % kFittedPrecisions.size()];
}

// The nanoseconds for each unit of each cost, such as an operation or a byte. A cost of 0 is absent.
using Costs = std::array<double, kCostCount>;

// Returns the costs of a device's route for frameworks.
Costs costs_of(const DeviceSpec& device, const DeviceSpec& cpu);
// Returns `form`, which says how the device fuses and pads, with these costs rounded to four digits. Unless
// `by_class`, it has one speed for each precision, which is that of convolutions.
DeviceSpec with_costs(DeviceSpec form, const Costs& costs, bool by_class);

}  // namespace nnemu::calibrate
