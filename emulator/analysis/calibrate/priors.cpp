#include "emulator/analysis/calibrate/priors.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

// Holds one figure for a CPU, a GPU and an NPU, in that order.
using ByUnit = std::array<double, 3>;

// Billions of operations a second in float16, in the order of OperatorClass.
constexpr ByUnit kTypicalSpeeds[kOperatorClassCount] = {
    {150, 600, 12000},  // convolution
    {225, 780, 12000},  // convolution_3x3
    {75, 300, 12000},   // first_convolution
    {120, 400, 10000},  // pointwise_convolution
    {35, 80, 1000},     // depthwise_convolution
    {17, 80, 1000},     // large_depthwise_convolution
    {100, 300, 10000},  // matrix_product
    {100, 200, 5000},   // activation_product
    {60, 20, 200},      // recurrent
    {5, 20, 100},       // elementwise
    {2, 15, 5},         // division
    {0.6, 15, 20},      // transcendental
    {4, 15, 50},        // conversion
    {1, 2, 10},         // softmax
    {1.5, 2, 10},       // normalization
    {3, 4, 30},         // reduction
    {8, 30, 200},       // pooling
    {1, 5, 20},         // resize
    {1, 3, 20},         // transpose
    {5, 8, 50},         // copy
    {0.3, 0.5, 2},      // other
};
// The speed of each precision relative to float16, for multiply-adds and for other work.
constexpr ByUnit kProductSpeedups[] = {{0.6, 0.5, 0.5}, {1, 1, 1}, {1.3, 1, 2.5}, {0.5, 1, 1.5}};
constexpr ByUnit kElementSpeedups[] = {{0.7, 0.5, 0.5}, {1, 1, 1}, {1, 1, 2}, {0.5, 1, 1}};

// Physical limits: billions of operations a second, and gigabytes a second.
constexpr ByUnit kPeakProductSpeed = {10e3, 20e3, 200e3};
constexpr ByUnit kPeakElementSpeed = {200, 1000, 4000};
constexpr double kPeakOnChipBandwidth = 4000;
constexpr double kPeakMainBandwidth = 200;
constexpr double kLeastKernelNanoseconds = 50;
// Relative to the device's overall speed, no cost may differ from the typical one by more than this factor.
constexpr double kMostDeviation = 20;

double floor_of(std::size_t cost, Unit unit) {
  const Term term = term_of(cost);
  if (term == Term::kCompute) {
    const ByUnit& peak = counts_multiply_adds(class_of(cost)) ? kPeakProductSpeed : kPeakElementSpeed;
    return 1 / peak[position(unit)];
  }
  if (term == Term::kPerOperation || term == Term::kDispatch) return kLeastKernelNanoseconds;
  return 1 / (term == Term::kMemory ? kPeakOnChipBandwidth : kPeakMainBandwidth);
}

bool is_dense_product(OperatorClass kind) {
  return counts_multiply_adds(kind) &&
         general_class_of(kind).value_or(kind) != OperatorClass::kDepthwiseConvolution &&
         kind != OperatorClass::kRecurrent;
}

// Returns the part of the hardware or software that decides a cost.
std::string_view resource_of(std::size_t cost) {
  const Term term = term_of(cost);
  if (term == Term::kCompute) return counts_multiply_adds(class_of(cost)) ? "products" : "elements";
  if (term == Term::kPerOperation || term == Term::kDispatch) return "overheads";
  return term <= Term::kSpill ? "bandwidth" : name_of(term);
}

// Returns how strongly a cost follows the overall speed of a device. Chips differ most in their arithmetic.
double overall_weight(std::size_t cost) {
  const Term term = term_of(cost);
  if (term == Term::kReload) return 0;
  return term == Term::kCompute ? 1 : (term == Term::kPerOperation ? 0.8 : 0.6);
}

// Every number that is passed as a deviation below is a standard deviation of the logarithm of a cost. A
// scope names the devices that share a factor.
class PriorBuilder {
 public:
  CostPrior describe(const DeviceBelief& device, std::size_t number, std::size_t cost) {
    unit_ = device.unit;
    cost_ = cost;
    prior_ = {.limit = std::log(kMostDeviation)};
    if (device.costs[cost] == 0) return prior_;
    const std::string own = fmt::format("device {}", number);
    if (device.basis == DeviceBelief::Basis::kPlainSum) {
      describe_plain_term(device, own);
      return prior_;
    }
    prior_.floor = std::min(floor_of(cost, unit_), 0.9 * device.costs[cost]);
    prior_.typical = device.costs[cost] - prior_.floor;
    if (device.basis == DeviceBelief::Basis::kProfile) {
      add(prior_.scale, own, "overall", 0.7);
      vary(own, 0.25, 0.2);
      vary_with_precision(own, 0.1, 0.25);
    } else {
      describe_typical(fmt::format("{} {}", name_of(unit_), device.runtime), own);
    }
    return prior_;
  }

  std::size_t factor_count() const { return factors_.size(); }

 private:
  void describe_plain_term(const DeviceBelief& device, const std::string& own) {
    std::size_t shared = cost_;
    if (term_of(cost_) == Term::kCompute) {
      const bool is_measured = std::ranges::count(device.precisions, precision_at(cost_)) > 0;
      shared =
          cost_of(OperatorClass::kConvolution, is_measured ? precision_at(cost_) : device.precisions.front());
    }
    prior_.typical = device.costs[shared];
    add(prior_.scale, own, "overall", 4);
    add(prior_.scale, own, std::to_string(shared), 4);
  }

  void describe_typical(const std::string& runtime, const std::string& own) {
    add(prior_.scale, own, "overall", overall_weight(cost_));
    vary(std::string(name_of(unit_)), 0.35, 0.4);
    vary(runtime, 0.4, 0.4);
    vary_with_precision(runtime, 0.25, 0.3);
    // The NPUs in the table are generations of two designs. CPUs and GPUs differ more.
    const double own_deviation = unit_ == Unit::kNpu ? 0.2 : 0.4;
    vary(own, 0.7 * own_deviation, own_deviation);
    vary_with_precision(own, 0, 0.1);
    const Term term = term_of(cost_);
    if (term == Term::kDispatch || term == Term::kPerOperation)
      add(prior_.shape, own + " driver", name_of(term), 0.7);
    if (term == Term::kReload) add(prior_.scale, own, "link", 1);
  }

  // Lets the cost vary on its own, and together with the other costs of its resource.
  void vary(const std::string& scope, double alone, double together) {
    vary_alone(scope, alone);
    add(prior_.shape, scope + " resource", resource_of(cost_), together);
    if (term_of(cost_) == Term::kCompute && is_dense_product(class_of(cost_)))
      add(prior_.shape, scope, "dense", 0.7 * together);
  }

  void vary_with_precision(const std::string& devices, double alone, double together) {
    if (term_of(cost_) != Term::kCompute) return;
    const std::string scope = fmt::format("{} {}", devices, name_of(precision_at(cost_)));
    vary_alone(scope, alone);
    add(prior_.shape, scope, "compute", together);
    add(prior_.shape, scope, resource_of(cost_), std::max(alone, 0.1));
  }

  void vary_alone(const std::string& scope, double deviation) {
    using enum OperatorClass;
    if (term_of(cost_) != Term::kCompute) return add(prior_.shape, scope, name_of(term_of(cost_)), deviation);
    OperatorClass kind = class_of(cost_);
    if (kind == kConvolution3x3 || kind == kFirstConvolution || kind == kLargeDepthwiseConvolution) {
      // These have their own kernels in software libraries, but an NPU runs them like their general class.
      const double own = unit_ == Unit::kNpu ? 0.15 : (kind == kConvolution3x3 ? 0.7 : 1);
      add(prior_.shape, scope, name_of(kind), own * deviation);
      kind = *general_class_of(kind);
    }
    // Dense products share their inner loop. Curves may be tables, polynomials or library calls.
    const double spread = is_dense_product(kind) ? 0.35 : (kind == kTranscendental ? 1.4 : 1);
    add(prior_.shape, scope, name_of(kind), spread * deviation);
  }

  void add(CostPrior::Weights& weights, std::string_view scope, std::string_view subject, double deviation) {
    if (deviation == 0) return;
    const auto next = static_cast<std::uint32_t>(factors_.size());
    weights.emplace_back(factors_.try_emplace(fmt::format("{}/{}", scope, subject), next).first->second,
                         deviation);
  }

  std::map<std::string, std::uint32_t> factors_;
  Unit unit_ = Unit::kCpu;
  std::size_t cost_ = 0;
  CostPrior prior_;
};

}  // namespace

Names<Unit> names_of(Unit) {
  static constexpr Named<Unit> kNames[] = {{Unit::kCpu, "cpu"}, {Unit::kGpu, "gpu"}, {Unit::kNpu, "npu"}};
  return kNames;
}

Latency typical_form(Unit unit) {
  constexpr std::uint64_t kMiB = 1 << 20;
  Latency form{.fusion = true, .channel_multiple = unit == Unit::kCpu ? 16U : 8U, .overlap = 0.5};
  if (unit == Unit::kNpu) {
    form.channel_multiple = 32;
    form.tile = 8;
    form.overlap = 1;
  }
  form.activation_memory = {
      Bytes{unit == Unit::kNpu ? 8 * kMiB : (unit == Unit::kCpu ? 4 * kMiB : 2 * kMiB)}};
  return form;
}

Costs typical_costs(Unit unit) {
  const std::size_t at = position(unit);
  Costs costs{};
  for (std::size_t cost = 0; cost < kComputeCosts; ++cost) {
    const auto& speedups = counts_multiply_adds(class_of(cost)) ? kProductSpeedups : kElementSpeedups;
    costs[cost] =
        1 / (kTypicalSpeeds[position(class_of(cost))][at] * speedups[position(precision_at(cost))][at]);
  }
  // The bandwidths are in gigabytes a second, and the overheads in nanoseconds.
  costs[cost_of(Term::kMemory)] = 1 / ByUnit{40, 40, 300}[at];
  costs[cost_of(Term::kWeights)] = 1 / ByUnit{20, 25, 50}[at];
  costs[cost_of(Term::kSpill)] = 1 / ByUnit{20, 40, 40}[at];
  costs[cost_of(Term::kTransfer)] = 1 / ByUnit{30, 3, 15}[at];
  costs[cost_of(Term::kReload)] = 1 / 0.4;
  costs[cost_of(Term::kPerOperation)] = ByUnit{2.5e3, 30e3, 3e3}[at];
  costs[cost_of(Term::kDispatch)] = ByUnit{10e3, 1e6, 100e3}[at];
  return costs;
}

Prior make_prior(std::span<const DeviceBelief> devices) {
  PriorBuilder builder;
  Prior prior;
  for (std::size_t number = 0; number < devices.size(); ++number) {
    auto& costs = prior.devices.emplace_back();
    for (std::size_t cost = 0; cost < kCostCount; ++cost)
      costs[cost] = builder.describe(devices[number], number, cost);
  }
  prior.factors = builder.factor_count();
  return prior;
}

}  // namespace nnemu::calibrate
