#include "emulator/simulation/faults/corruption.h"

#include <bit>

#include "emulator/simulation/values/difference.h"
#include "tests/emulator/faults/faulty_run.h"

namespace nnemu::test {
namespace {

TEST(Corruption, EveryKindIsSeenInEveryType) {
  const cpu::Tensor originals[] = {
      f32({4}, {0.5, -3, 100, 1e-3}),
      f16({4}, {0.5, -3, 100, 1}),
      i32({4}, {5, -3, 100, 0}),
      b8({4}, {1, 0, 1, 1}),
      qu8({4}, 0.5F, 128, {0, 128, 255, 130}),
      qs8({4}, 0.5F, 3, {4, 4, 5, 5}),
      tensor_of({OperandCode::kTensorQuant16Symm, {4}, 1}, {-32768, 0, 7, 32767}),
      tensor_of({OperandCode::kFloat32}, {2})};
  Random random(1, "test", "corruption");
  for (const cpu::Tensor& original : originals) {
    for (const auto& [kind, name] : names_of(Corrupt{})) {
      cpu::Tensor spoilt = original;
      corrupt(kind, spoilt.type, spoilt.bytes, random);
      EXPECT_FALSE(compare_outputs({&spoilt, 1}, {&original, 1}, {}).right)
          << name << " in " << to_string(original.type);
    }
  }
}

TEST(Corruption, NoiseMovesEveryValueEvenFromZeroOrTheEndOfItsRange) {
  Random random(1, "test", "noise");
  for (const cpu::Tensor& original :
       {f32({50}, Numbers(50, 0)), qu8({50}, 1, 0, Numbers(50, 255)), i32({50}, Numbers(50, 0))}) {
    cpu::Tensor spoilt = original;
    corrupt(Corrupt::kNoise, spoilt.type, spoilt.bytes, random);
    EXPECT_THAT(spoilt.numbers(), ::testing::Each(::testing::Ne(original.numbers()[0])));
  }
}

TEST(Corruption, ABitFlipIsOneBit) {
  Random random(1, "test", "flip");
  cpu::Tensor tensor = f32({50}, Numbers(50, 0));
  corrupt(Corrupt::kBitFlip, tensor.type, tensor.bytes, random);
  int bits = 0;
  for (const std::byte byte : tensor.bytes) bits += std::popcount(static_cast<unsigned>(byte));
  EXPECT_EQ(bits, 1);
}

TEST(Corruption, ASilentFailureOfFencedWorkIsWrongAndNotFailed) {
  for (const char* memory : {"host", "device"}) {
    const EventLog log = run_faulty({"call: fence, nth: 2, corrupt: silent_failure"},
                                    fmt::format("count: 3, mode: fenced, memory: {}", memory));
    EXPECT_EQ(log.results(), (Words{"ok", "wrong", "ok"})) << memory;
  }
}

TEST(Corruption, CorruptsOneExecutionInEveryModeAndMemory) {
  for (const auto& [kind, name] : names_of(Corrupt{})) {
    if (!can_happen(Call::kExecute, kind)) continue;
    for (const std::string& mode : kModes) {
      for (const char* memory : {"host", "device"}) {
        const EventLog log = run_faulty({fmt::format("call: execute, nth: 3, corrupt: {}", name)},
                                        fmt::format("count: 5, mode: {}, memory: {}", mode, memory));
        EXPECT_EQ(log.results(), (Words{"ok", "ok", "wrong", "ok", "ok"}))
            << name << ' ' << mode << ' ' << memory;
      }
    }
  }
}

TEST(Corruption, ActsAtAFenceAndInACopy) {
  EXPECT_EQ(run_faulty({"call: fence, nth: 2, corrupt: nan"}, "count: 3, mode: fenced").results(),
            (Words{"ok", "wrong", "ok"}));
  // The first copy transfers the input, and each later one transfers an output.
  EXPECT_EQ(run_faulty({"call: copy, nth: 3, corrupt: nan"}, "count: 3, memory: device").results(),
            (Words{"ok", "wrong", "ok"}));
  EXPECT_EQ(run_faulty({"call: copy, nth: 1, corrupt: nan"}, "count: 2, memory: device").results(),
            (Words{"wrong", "wrong"}));
}

TEST(Corruption, ReachesTheEndOfAPlanThroughLaterSteps) {
  const EventLog log =
      run_logged(faulty_npu({"call: execute, nth: 2, corrupt: zeros"}, "supports: {operations: [ADD]}") +
                 "workload: [{name: app, model: pair, count: 3}]");
  EXPECT_EQ(log.results(), (Words{"ok", "wrong", "ok"}));
}

TEST(Corruption, StaleGivesThePreviousOutputsOrZerosAtFirst) {
  DriverBench bench(faulty_npu({"call: execute, nth: [1, 3, 4], corrupt: stale"}));
  const auto prepared = bench.prepare(bench.model("bias"));
  Numbers firsts;
  for (const double each : {10, 20, 30, 40, 50}) {
    Arguments arguments = bias_arguments(each, true);
    bench.execute(*prepared->create_reusable(arguments.request()).value, arguments);
    firsts.push_back(arguments.result().numbers()[0]);
    EXPECT_EQ(arguments.result_hash() == ContentHash::kUnknown, firsts.back() != each + 1);
  }
  EXPECT_EQ(firsts, (Numbers{0, 21, 21, 31, 51}));
}

}  // namespace
}  // namespace nnemu::test
