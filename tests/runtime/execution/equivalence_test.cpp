#include <gmock/gmock.h>

#include "runtime/graph/graph.h"
#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using enum OperationCode;

// Generates random models, devices and recoverable faults, none of which may change the CPU's answer.
class RandomPhone {
 public:
  explicit RandomPhone(std::uint64_t seed) : random_(seed, "test", "phone") {}

  SharedModel model() {
    Graph graph;
    std::vector<OperandIndex> values = {graph.input({OperandCode::kTensorFloat32, {2}})};
    const OperandIndex condition = graph.input({OperandCode::kTensorBool8, {1}});
    for (std::size_t count = 1 + below(12); count > 0; --count) {
      const OperandIndex a = pick(values);
      const OperandIndex b = pick(values);
      const std::size_t kind = below(10);
      if (kind == 0) {
        values.push_back(graph.add(kIf, {condition, chain({kAdd, kRelu}), chain({kNeg, kMul}), a}));
      } else if (kind < 5) {
        values.push_back(graph.add(pick<OperationCode>({kRelu, kNeg, kAbs, kTanh}), {a}));
      } else {
        values.push_back(graph.add(pick<OperationCode>({kAdd, kSub, kMul}), {a, b, 0}));
      }
    }
    std::vector<OperandIndex> outputs = {values.back()};
    std::copy_if(values.begin() + 1, values.end() - 1, std::back_inserter(outputs),
                 [&](OperandIndex) { return below(3) > 0; });
    return *graph.finish(outputs);
  }

  Scenario scenario() {
    Scenario scenario;
    scenario.seed = random_();
    scenario.ties = pick<Ties>({Ties::kInOrder, Ties::kShuffled});
    for (std::size_t count = 1 + below(3); count > 0; --count) {
      DeviceSpec device{.name = fmt::format("d{}", count),
                        .feature_level = static_cast<FeatureLevel>(1 + below(8))};
      device.performance = Performance::uniform({pick<float>({0.25F, 0.5F, 0.75F}), 1});
      device.supports.operations.emplace();
      for (const OperationCode code : {kAdd, kSub, kMul, kRelu, kNeg, kAbs, kTanh, kIf}) {
        if (below(2) == 0) device.supports.operations->push_back(code);
      }
      scenario.devices.push_back(device);
      const auto effect = pick<Effect>(
          {Fail{}, Fail{DriverStatus::kDeadObject}, Fail{DriverStatus::kResourceExhaustedTransient},
           Delay{Distribution(Duration(1ms))}, Crash{1ms}, Malformed::kBadStatus});
      const auto call =
          pick<Call>({Call::kExecute, Call::kExecute, Call::kPrepare, Call::kSupportedOperations});
      scenario.faults.add(
          {.device = device.name, .call = call, .trigger = {.probability = 0.3}, .effect = effect});
    }
    return scenario;
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

 private:
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }

  Random random_;
};

bool can_crash(const Scenario& scenario) {
  return std::ranges::any_of(
      scenario.faults, [](const FaultSpec& fault) { return std::holds_alternative<Crash>(fault.effect); });
}

TEST(Equivalence, PartitioningAndRecoverableFaultsNeverChangeTheAnswer) {
  std::size_t fallbacks = 0;
  std::size_t split_plans = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomPhone phone(seed);
    const SharedModel model = phone.model();
    const std::vector inputs = {random_tensor({OperandCode::kTensorFloat32, {2}}, seed),
                                b8({1}, {static_cast<double>(phone.below(2))})};
    const std::vector<cpu::Tensor> expected = *cpu::evaluate(model, inputs);

    Rig rig(phone.scenario());
    const auto compilation = rig.compile(model);
    Burst burst(compilation);
    // Skip fenced mode if a driver can crash, because Android does not recover from a fence that fails after
    // launch.
    for (int mode = 0; mode < (can_crash(rig.world.scenario()) ? 3 : 4); ++mode) {
      const Job job(compilation, inputs);
      Execution& execution = *job.execution;
      const Status status =
          rig.finish(mode < 2    ? execution.compute(mode == 0 ? nullptr : &burst)
                     : mode == 2 ? (*execution.start_compute())->wait()
                                 : (*rig.finish(execution.start_compute_after({}, 0ns)))->wait());
      ASSERT_TRUE(status.ok()) << "mode " << mode << ": " << status.message();
      for (std::size_t at = 0; at < expected.size(); ++at)
        ASSERT_EQ(job.output(at).bytes, expected[at].bytes) << "mode " << mode;
    }
    fallbacks += rig.log.fallbacks.size();
    split_plans += compilation->plan().step_count > 1 ? 1 : 0;
  }
  EXPECT_GT(fallbacks, 200U);
  EXPECT_GT(split_plans, 200U);
}

}  // namespace
}  // namespace nnemu::test
