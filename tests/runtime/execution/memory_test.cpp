#include <gmock/gmock.h>

#include "runtime/memory/descriptor.h"
#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using enum OperationCode;

std::shared_ptr<Memory> allocate(Rig& rig, const std::shared_ptr<Compilation>& compilation,
                                 Direction direction) {
  MemoryDescriptor descriptor;
  EXPECT_TRUE(descriptor.add_role({compilation, direction, 0}, 1).ok());
  EXPECT_TRUE(descriptor.finish().ok());
  return *rig.finish(descriptor.allocate());
}

std::shared_ptr<Memory> holding(const cpu::Tensor& tensor) {
  auto memory = Memory::on_host(tensor.bytes.size());
  std::ranges::copy(tensor.bytes, memory->data(Direction::kOutput));
  return memory;
}

struct DeviceMemory : ::testing::Test {
  void set_up(const std::string& more_yaml = {}) {
    rig.emplace("devices:\n- name: npu\n" + more_yaml);
    const auto compilation = rig->compile(chain({kAdd}));
    input = allocate(*rig, compilation, Direction::kInput);
    output = allocate(*rig, compilation, Direction::kOutput);
    execution = std::make_shared<Execution>(compilation);
    ASSERT_TRUE(execution->set_argument(Direction::kInput, 0, nullptr, input, 0, 0).ok());
    ASSERT_TRUE(execution->set_argument(Direction::kOutput, 0, nullptr, output, 0, 0).ok());
  }

  // Runs the execution and returns the outcome that a program's report would show.
  Outcome outcome_of_doubling(const cpu::Tensor& tensor) {
    EXPECT_TRUE(rig->finish(copy_memory(holding(tensor), input)).ok());
    execution->set_number(1);
    rig->world.report_execution(*execution, {ClientIndex{0}, 1}, rig->finish(execution->compute()), Time());
    EXPECT_TRUE(rig->log.executions.back().verified);
    return rig->log.executions.back().outcome;
  }

  void expect_it_doubles() {
    ASSERT_TRUE(rig->finish(copy_memory(holding(f32({2}, {1, 2})), input)).ok());
    ASSERT_TRUE(rig->finish(execution->compute()).ok());
    const auto result = Memory::on_host(8);
    ASSERT_TRUE(rig->finish(copy_memory(output, result)).ok());
    const std::byte* bytes = result->data(Direction::kInput);
    EXPECT_EQ(std::vector(bytes, bytes + 8), f32({2}, {2, 4}).bytes);
  }

  std::optional<Rig> rig;
  std::shared_ptr<Memory> input, output;
  std::shared_ptr<Execution> execution;
};

TEST_F(DeviceMemory, IsOwnedByTheOneDeviceThatUsesIt) {
  set_up();
  EXPECT_NE(input->buffer(), nullptr);
  expect_it_doubles();
}

TEST_F(DeviceMemory, IsStagedForFallback) {
  set_up("faults: [{device: npu, call: execute, fail: GENERAL_FAILURE}]");
  expect_it_doubles();
  EXPECT_TRUE(execution->fell_back());
}

TEST_F(DeviceMemory, IsSharedMemoryIfTheDriverRejects) {
  set_up("faults: [{device: npu, call: allocate, fail: RESOURCE_EXHAUSTED_PERSISTENT}]");
  EXPECT_EQ(input->buffer(), nullptr);
  expect_it_doubles();
}

TEST_F(DeviceMemory, DoesNotHideWrongValuesFromTheJudge) {
  set_up("  numerics: {float: float16}");
  ASSERT_TRUE(execution->set_reusable(true).ok());
  EXPECT_EQ(outcome_of_doubling(f32({2}, {1, 2})), Outcome::kOk);
  EXPECT_EQ(outcome_of_doubling(f32({2}, {1, 40'000})), Outcome::kWrong);
}

TEST_F(DeviceMemory, AFallbackOnABadCopyIsWrong) {
  set_up(R"(faults:
  - {device: npu, call: execute, fail: GENERAL_FAILURE}
  - {device: npu, call: copy, nth: 2, corrupt: zeros})");
  EXPECT_EQ(outcome_of_doubling(f32({2}, {1, 2})), Outcome::kWrong);
}

TEST(ProgramValues, DoesNotBlameADeviceForAnInputThatItsOutputReplaced) {
  Rig rig("devices: [{name: npu, numerics: {float: float16}}]");
  const auto execution = std::make_shared<Execution>(rig.compile(chain({kAdd})));
  cpu::Tensor both = f32({2}, {1, 2});
  for (const Direction direction : {Direction::kInput, Direction::kOutput})
    ASSERT_TRUE(execution->set_argument(direction, 0, nullptr, both.bytes.data(), both.bytes.size()).ok());
  execution->set_number(1);
  rig.world.report_execution(*execution, {ClientIndex{0}, 1}, rig.finish(execution->compute()), Time());
  EXPECT_TRUE(matches(both, f32({2}, {2, 4})));
  EXPECT_EQ(rig.log.executions.back().outcome, Outcome::kOk);
  EXPECT_FALSE(rig.log.executions.back().verified);
}

TEST_F(DeviceMemory, StartsUninitialised) {
  set_up();
  EXPECT_EQ(rig->finish(execution->compute()).code(), ResultCode::kOpFailed);
  EXPECT_EQ(rig->finish(copy_memory(output, Memory::on_host(8))).code(), ResultCode::kBadData);
  EXPECT_EQ(rig->finish(copy_memory(Memory::on_host(12), input)).code(), ResultCode::kBadData);
}

}  // namespace
}  // namespace nnemu::test
