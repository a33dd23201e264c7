#include "emulator/analysis/calibrate/solver.h"

#include <gtest/gtest.h>

#include <vector>

#include "emulator/analysis/calibrate/priors.h"

namespace nnemu::calibrate {
namespace {

constexpr std::size_t kConvolutions = cost_of(OperatorClass::kConvolution, ModelPrecision::kInt8);
constexpr std::size_t kSoftmaxes = cost_of(OperatorClass::kSoftmax, ModelPrecision::kInt8);

class Solver : public testing::Test {
 protected:
  // Adds measurements in which one cost is `factor` times the typical one.
  void measure(std::size_t device, std::size_t cost, double factor, int count = 1) {
    observations_.insert(
        observations_.end(), count,
        {.device = device, .serial = {{cost, 1e9}}, .time = 1e9 * factor * typical_[cost], .noise = 0.1});
  }

  // Returns a fitted cost relative to the typical one. Devices 0 and 1 have the same runtime.
  double fitted(std::size_t device, std::size_t cost) const {
    std::vector<DeviceBelief> devices;
    for (const char* runtime : {"a", "a", "b"})
      devices.push_back({.unit = Unit::kNpu, .runtime = runtime, .costs = typical_});
    std::vector<const Observation*> list;
    list.reserve(observations_.size());
    for (const Observation& observation : observations_) list.push_back(&observation);
    return solve(make_prior(devices), list).devices[device][cost] / typical_[cost];
  }

 private:
  Costs typical_ = typical_costs(Unit::kNpu);
  std::vector<Observation> observations_;
};

TEST_F(Solver, AnUnmeasuredClassFollowsTheOverallSpeed) {
  EXPECT_NEAR(fitted(0, kSoftmaxes), 1, 1e-9);
  measure(0, kConvolutions, 5, 4);
  EXPECT_NEAR(fitted(0, kConvolutions), 5, 0.05);
  EXPECT_GT(fitted(0, kSoftmaxes), 1.5);
  EXPECT_LT(fitted(0, kSoftmaxes), 5);
}

TEST_F(Solver, ADeviceLearnsMostFromOneWithTheSameRuntime) {
  for (std::size_t device = 0; device < 3; ++device) measure(device, kConvolutions, 1, 4);
  measure(0, kSoftmaxes, 4, 4);
  EXPECT_GT(fitted(1, kSoftmaxes), 2.5);
  EXPECT_LT(fitted(2, kSoftmaxes), 2);
}

TEST_F(Solver, OneWildMeasurementDoesNotBendTheFit) {
  measure(0, kConvolutions, 2, 4);
  measure(0, kConvolutions, 2000);
  EXPECT_NEAR(fitted(0, kConvolutions), 2, 0.05);
}

TEST_F(Solver, NoSpeedPassesThePhysicalLimit) {
  // The typical speed is 30 TOPS, and the limit 200.
  measure(0, kConvolutions, 1e-3, 50);
  EXPECT_GE(fitted(0, kConvolutions), 30.0 / 200);
  EXPECT_LT(fitted(0, kConvolutions), 0.5);
}

}  // namespace
}  // namespace nnemu::calibrate
