// Mutates every sample repeatedly with odd sizes and extreme values. Whenever it still runs, each instruction
// set must match the baseline loops and must not access memory past the end of a buffer.

#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "cpu_ref/executor.h"
#include "cpu_ref/simd/target.h"
#include "tests/cpu_ref/variations/variation.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

// Memory that is followed by an inaccessible guard page.
class GuardedMemory {
 public:
  static constexpr std::size_t kBytes = 64 << 10;

  GuardedMemory()
      : start_(static_cast<std::byte*>(
            mmap(nullptr, 2 * kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    EXPECT_EQ(mprotect(start_, kBytes, PROT_READ | PROT_WRITE), 0);
  }
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory() { munmap(start_, 2 * kBytes); }

  cpu::Binding last(std::size_t bytes) const { return {start_ + kBytes - bytes, bytes}; }

 private:
  std::byte* start_;
};

class Variations : public ::testing::Test {
 protected:
  // Gives each output exactly the size in `output_sizes`, and fills it with `filler` to reveal unwritten
  // bytes.
  Result<std::vector<cpu::Tensor>> run_guarded(const SharedModel& model, const Sample& sample,
                                               const std::vector<std::size_t>& output_sizes,
                                               std::byte filler) {
    const std::vector<cpu::Tensor> values = sample.model_inputs();
    const GuardedMemory* memory = memories_.data();
    std::vector<cpu::Binding> inputs;
    std::vector<cpu::Binding> outputs;
    for (const cpu::Tensor& value : values)
      std::ranges::copy(value.bytes, inputs.emplace_back((memory++)->last(value.bytes.size())).data);
    for (const std::size_t bytes : output_sizes)
      std::fill_n(outputs.emplace_back((memory++)->last(bytes)).data, bytes, filler);

    cpu::Executor executor(model);
    NNEMU_TRY(executor.run(inputs, outputs));
    std::vector<cpu::Tensor> results;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const OperandType type = sample.outputs[i].type.with_dimensions(executor.output_shapes()[i].dimensions);
      results.push_back({type, {outputs[i].data, outputs[i].data + type.bytes()}});
    }
    return results;
  }

  // Returns false if the sample is rejected or its results are too large.
  bool check(const Sample& sample) {
    const Result<SharedModel> model = sample.model();
    if (!model.ok()) return false;
    const cpu::simd::ScopedTarget baseline(cpu::simd::Target::kBaseline);
    std::vector<std::size_t> output_sizes(sample.outputs.size(), GuardedMemory::kBytes / 2);
    const auto expected = run_guarded(*model, sample, output_sizes, std::byte{0x11});
    if (!expected.ok()) return false;

    std::ranges::transform(*expected, output_sizes.begin(),
                           [](const cpu::Tensor& one) { return one.bytes.size(); });
    for (const cpu::simd::Target target : cpu::simd::supported_targets()) {
      const cpu::simd::ScopedTarget use(target);
      const auto actual = run_guarded(*model, sample, output_sizes, std::byte{0x66});
      EXPECT_TRUE(actual.ok()) << describe(sample) << ": " << actual.status().message();
      for (std::size_t i = 0; actual.ok() && i < output_sizes.size(); ++i) {
        const cpu::Tensor& wanted = expected->at(i);
        EXPECT_TRUE(wanted.bytes == actual->at(i).bytes
                        ? ::testing::AssertionSuccess()
                        : matches(actual->at(i), wanted, is_float(wanted.type.code) ? 4e-3 : 0))
            << describe(sample) << ", output " << i << " on target " << static_cast<int>(target);
      }
    }
    return true;
  }

 private:
  std::array<GuardedMemory, 72> memories_;  // This is enough for the operands of any operation.
};

// Pass --gtest_random_seed to try other variations.
TEST_F(Variations, AgreeOnEveryInstructionSetAndStayWithinTheirBuffers) {
  constexpr int kSteps = 60;
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  std::size_t checked = 0;
  for (Sample sample : all_samples()) {
    if (is_control_flow(sample.code)) continue;
    for (int step = 0; step < kSteps; ++step) {
      Sample next = varied(sample, random);
      if (!check(next)) continue;
      sample = std::move(next);
      ++checked;
    }
  }
  RecordProperty("checked", static_cast<int>(checked));
  EXPECT_GT(checked, all_samples().size() * kSteps / 4);
}

}  // namespace
}  // namespace nnemu::test
