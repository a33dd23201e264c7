#include "emulator/analysis/calibrate/solver.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emulator/simulation/devices/timing/kernels.h"

namespace nnemu::calibrate {
namespace {

using Factors = std::vector<double>;

constexpr double kDegreesOfFreedom = 4;
constexpr int kMostIterations = 40;
constexpr double kLeastImprovement = 1e-3;
// The first iterations assume more noise, so that no measurement is dismissed before the costs are near it.
constexpr double kFirstNoiseFactors[] = {8, 4, 2, 1.4};
constexpr int kMostConjugateSteps = 200;
constexpr double kConjugateTolerance = 1e-3;

double weighted_sum(const auto& weights, const auto& values) {
  double sum = 0;
  for (const auto& [at, weight] : weights) sum += weight * values[at];
  return sum;
}

double dot(const Factors& a, const Factors& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_multiple(Factors& to, double multiple, const Factors& from) {
  for (std::size_t at = 0; at < to.size(); ++at) to[at] += multiple * from[at];
}

// The problem at one value of the factors, with the derivatives that a Gauss-Newton step needs.
class Linearization {
 public:
  Linearization(const Prior& prior, std::span<const Observation* const> observations, Factors factors,
                double noise_factor)
      : factors_(std::move(factors)) {
    solution_.loss = dot(factors_, factors_) / 2;
    std::vector<Slope> slopes;
    for (const auto& device : prior.devices) {
      Costs& costs = solution_.devices.emplace_back();
      for (std::size_t at = 0; at < kCostCount; ++at) {
        const CostPrior& cost = device[at];
        const double bent = std::tanh(weighted_sum(cost.shape, factors_) / cost.limit);
        const double excess = cost.typical * std::exp(weighted_sum(cost.scale, factors_) + cost.limit * bent);
        costs[at] = cost.typical > 0 ? cost.floor + excess : 0;
        const double by_scale = excess > 0 ? excess / costs[at] : 0;
        slopes.push_back({&cost, by_scale, by_scale * (1 - bent * bent)});
      }
    }
    std::vector<std::size_t> positions(slopes.size(), slopes.size());
    for (const Observation* observation : observations) {
      Costs parts{};
      const double time =
          std::max(observation->predict(solution_.devices[observation->device], &parts), 1e-9);
      const double residual = std::log(observation->time / time);
      const double variance = std::pow(observation->noise * noise_factor, 2) * kDegreesOfFreedom;
      const double strength = observation->weight * (kDegreesOfFreedom + 1);
      solution_.loss += strength / 2 * std::log1p(residual * residual / variance);
      Row& row = rows_.emplace_back(Row{residual, strength / (variance + residual * residual)});
      for (std::size_t at = 0; at < kCostCount; ++at) {
        if (parts[at] == 0) continue;
        const std::size_t cost = observation->device * kCostCount + at;
        if (positions[cost] == slopes.size()) {
          positions[cost] = used_.size();
          used_.push_back(slopes[cost]);
        }
        row.shares.emplace_back(positions[cost], parts[at] / time);
      }
    }
  }

  const Factors& factors() const { return factors_; }
  const Solution& solution() const { return solution_; }

  // Solves the normal equations by conjugate gradients, which never forms their matrix.
  Factors step() const {
    Factors remainder = pull([](const Row& row) { return row.residual; });
    add_multiple(remainder, -1, factors_);
    Factors step(factors_.size());
    Factors direction = remainder;
    double size = dot(remainder, remainder);
    for (int count = 0; count < kMostConjugateSteps && size > kConjugateTolerance; ++count) {
      const Factors product = times_matrix(direction);
      const double length = size / dot(direction, product);
      add_multiple(step, length, direction);
      add_multiple(remainder, -length, product);
      const double earlier = std::exchange(size, dot(remainder, remainder));
      for (std::size_t at = 0; at < step.size(); ++at)
        direction[at] = remainder[at] + size / earlier * direction[at];
    }
    return step;
  }

 private:
  // The derivatives of the logarithm of one cost by its two sums of factors.
  struct Slope {
    const CostPrior* cost;
    double by_scale;
    double by_shape;
  };
  struct Row {
    double residual;
    double precision;
    Amounts shares;  // The share of its time that each cost in `used_` accounts for.
  };

  // Multiplies the transposed Jacobian by each row's precision times `value(row)`.
  Factors pull(const auto& value) const {
    std::vector<double> by_cost(used_.size());
    for (const Row& row : rows_) {
      const double force = row.precision * value(row);
      for (const auto& [at, share] : row.shares) by_cost[at] += force * share;
    }
    Factors result(factors_.size());
    for (std::size_t at = 0; at < used_.size(); ++at) {
      const auto& [cost, by_scale, by_shape] = used_[at];
      for (const auto& [factor, weight] : cost->scale) result[factor] += by_cost[at] * by_scale * weight;
      for (const auto& [factor, weight] : cost->shape) result[factor] += by_cost[at] * by_shape * weight;
    }
    return result;
  }

  Factors times_matrix(const Factors& direction) const {
    std::vector<double> changes;
    changes.reserve(used_.size());
    for (const auto& [cost, by_scale, by_shape] : used_)
      changes.push_back(by_scale * weighted_sum(cost->scale, direction) +
                        by_shape * weighted_sum(cost->shape, direction));
    Factors product = pull([&](const Row& row) { return weighted_sum(row.shares, changes); });
    add_multiple(product, 1, direction);
    return product;
  }

  Factors factors_;
  Solution solution_;
  std::vector<Slope> used_;  // The costs on which some observation depends.
  std::vector<Row> rows_;
};

// Takes one Gauss-Newton step, and shortens it until the loss falls. Returns the improvement.
double improve(const Prior& prior, std::span<const Observation* const> observations, double noise_factor,
               Linearization& current) {
  constexpr int kMostHalvings = 6;
  const Factors step = current.step();
  for (int halvings = 0; halvings <= kMostHalvings; ++halvings) {
    Factors factors = current.factors();
    add_multiple(factors, std::ldexp(1.0, -halvings), step);
    Linearization next(prior, observations, std::move(factors), noise_factor);
    const double improvement = current.solution().loss - next.solution().loss;
    if (improvement > 0) {
      current = std::move(next);
      return improvement;
    }
  }
  return 0;
}

}  // namespace

double Observation::predict(const Costs& costs, Costs* parts) const {
  const auto record = [&](const Amounts& amounts, double visible) {
    if (parts == nullptr) return;
    for (const auto& [cost, amount] : amounts) (*parts)[cost] += visible * amount * costs[cost];
  };
  double total = known_time + weighted_sum(serial, costs);
  record(serial, 1);
  for (const Kernel& kernel : kernels) {
    const double compute = weighted_sum(kernel.compute, costs);
    const double memory = weighted_sum(kernel.memory, costs);
    const auto [hidden_compute, hidden_memory] = hidden_fractions(compute, memory, overlap);
    total += (1 - hidden_compute) * compute + (1 - hidden_memory) * memory;
    record(kernel.compute, 1 - hidden_compute);
    record(kernel.memory, 1 - hidden_memory);
  }
  return total;
}

Solution solve(const Prior& prior, std::span<const Observation* const> observations) {
  Factors factors(prior.factors);
  for (const double noise_factor : kFirstNoiseFactors) {
    Linearization rough(prior, observations, std::move(factors), noise_factor);
    improve(prior, observations, noise_factor, rough);
    factors = rough.factors();
  }
  Linearization current(prior, observations, std::move(factors), 1);
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    if (improve(prior, observations, 1, current) < kLeastImprovement) break;
  }
  return current.solution();
}

}  // namespace nnemu::calibrate
