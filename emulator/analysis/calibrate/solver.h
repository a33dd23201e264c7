#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "emulator/analysis/calibrate/costs.h"

// Finds the most probable costs of several devices at once, given a prior and some measured times. The loss
// is Student's t on the logarithm of each time, so a 1 ms model counts as much as a 100 ms one, and a model
// on which a compiler failed does not bend the fit.
namespace nnemu::calibrate {

// How many units of some costs are used, by their positions in Costs.
using Amounts = std::vector<std::pair<std::size_t, double>>;

// One measured time, which is that of a whole execution or of some of its kernels.
struct Observation {
  // The amounts of one kernel, or the sums of several that are alike.
  struct Kernel {
    Amounts compute;
    Amounts memory;
    auto operator<=>(const Kernel&) const = default;
  };

  std::size_t device = 0;
  double overlap = 0;
  std::vector<Kernel> kernels;
  Amounts serial;         // The amounts that nothing overlaps, such as dispatch.
  double known_time = 0;  // The part of the time that no fitted cost explains, in nanoseconds.
  double time = 0;
  double noise = 1;   // The typical error of the logarithm of a good prediction.
  double weight = 1;  // How many independent measurements it is worth.

  // Returns the time with these costs. If `parts` is given, it adds the time that each cost accounts for.
  double predict(const Costs& costs, Costs* parts = nullptr) const;
};

// What is believed about one cost before any measurement. The cost is
//
//     floor + typical * exp(scale + limit * tanh(shape / limit))
//
// where `scale` and `shape` are weighted sums of factors, each of which has a standard normal distribution.
// Costs that share a factor move together, which is how a device with few measurements learns from others.
struct CostPrior {
  using Weights = std::vector<std::pair<std::uint32_t, double>>;

  double floor = 0;    // No hardware is faster than this.
  double typical = 0;  // If it is 0, the cost is absent.
  Weights scale;       // These factors change the whole device, and have no limit.
  Weights shape;       // These change the cost relative to the device's other costs.
  double limit = 1;
};

struct Prior {
  std::vector<std::array<CostPrior, kCostCount>> devices;
  std::size_t factors = 0;
};

struct Solution {
  std::vector<Costs> devices;
  double loss = 0;  // The negative logarithm of the posterior, up to a constant.
};

Solution solve(const Prior& prior, std::span<const Observation* const> observations);

}  // namespace nnemu::calibrate
