#include <random>
#include <set>

#include "cpu_ref/buffer.h"
#include "tests/cpu_ref/executor/fixtures.h"

namespace nnemu::test {
namespace {

TEST(Planning, AChainNeedsTwoBuffers) {
  Graph graph;
  OperandIndex x = graph.input(floats({2}));
  for (int i = 0; i < 51; ++i) x = graph.add(kFloor, {x});
  RecordingObserver observer;
  const auto outputs = cpu::evaluate(*graph.finish({x}), std::vector{f32({2}, {1.5, -2.5})}, {}, &observer);
  EXPECT_TRUE(matches(outputs->front(), f32({2}, {1, -3})));
  EXPECT_EQ(std::set(observer.results.begin(), observer.results.end() - 1).size(), 2);
}

// If any buffer were reused too early, some sum would change.
TEST(Planning, KeepsEveryValueUntilItsLastReader) {
  for (std::uint32_t seed = 0; seed < 40; ++seed) {
    std::mt19937 generator(seed);
    Graph graph;
    std::vector<std::pair<OperandIndex, std::uint32_t>> values = {
        {graph.input({OperandCode::kTensorInt32, {1}}), 7},
        {graph.constant({OperandCode::kTensorInt32, {1}}, std::vector{3}), 3}};
    std::vector<OperandIndex> outputs;
    Numbers expected;
    for (int i = 0; i < 60; ++i) {
      const auto [a, a_value] = values[generator() % values.size()];
      const auto [b, b_value] = values[values.size() - 1 - generator() % 2];
      values.push_back(generator() % 3 == 0 ? std::pair(graph.add(kReshape, {a, std::vector{1}}), a_value)
                                            : std::pair(graph.add(kAdd, {a, b, 0}), a_value + b_value));
      if (i % 10 != 9) continue;
      outputs.push_back(values.back().first);
      expected.push_back(static_cast<std::int32_t>(values.back().second));
    }
    const auto results = cpu::evaluate(*graph.finish(outputs), std::vector{i32({1}, {7})});
    for (std::size_t i = 0; i < expected.size(); ++i)
      EXPECT_TRUE(matches(results->at(i), i32({1}, {expected[i]}))) << seed;
  }
}

TEST(Planning, ReshapesWithoutCopying) {
  Graph graph;
  const auto column = graph.add(kExpandDims, {graph.input(floats({2})), 1});
  RecordingObserver observer;
  const auto outputs =
      cpu::evaluate(*graph.finish({graph.add(kNeg, {column})}), std::vector{f32({2}, {1, 2})}, {}, &observer);
  EXPECT_TRUE(matches(outputs->front(), f32({2, 1}, {-1, -2})));
  EXPECT_EQ(observer.results[0], observer.sources[0]);
}

TEST(Planning, FoldsConstantsOnceForAllExecutors) {
  Graph graph;
  const auto stored =
      graph.constant({OperandCode::kTensorQuant8Asymm, {1024}, 0.5F, 1}, std::vector<std::uint8_t>(1024, 7));
  const SharedModel model =
      *graph.finish({graph.add(kAdd, {graph.add(kDequantize, {stored}), graph.input(floats({1024})), 0})});
  cpu::Executor first(model);
  cpu::Executor second(model);
  RecordingObserver observer;
  for (cpu::Executor* executor : {&first, &first, &second}) {
    std::vector<float> x(1024, 20);
    ASSERT_TRUE(run_with(*executor, {bind(x)}, {bind(x)}, &observer).ok());
    EXPECT_THAT(x, ::testing::Each(23));
  }
  ASSERT_THAT(observer.events, ElementsAre("DEQUANTIZE", "ADD", "DEQUANTIZE", "ADD", "DEQUANTIZE", "ADD"));
  EXPECT_EQ(observer.results[0], observer.results[4]);
}

TEST(Planning, CachesDifferentFoldsOfOneConstantSeparately) {
  Graph graph;
  const auto base = graph.constant(floats({1024}), std::vector(1024, 2.0F));
  const auto square = graph.add(kPow, {base, std::vector{2.0}});
  const auto cube = graph.add(kPow, {base, std::vector{3.0}});
  const auto sum = graph.add(kAdd, {graph.add(kAdd, {graph.input(floats({1})), square, 0}), cube, 0});
  EXPECT_TRUE(matches(cpu::evaluate(*graph.finish({sum}), std::vector{f32({1}, {0})})->front(),
                      f32({1024}, Numbers(1024, 12))));
}

TEST(Planning, AFusedLookupTableMatchesItsTwoKernels) {
  const cpu::Tensor x = random_tensor({OperandCode::kTensorQuant8AsymmSigned, {1001}, 0.05F, -9}, 1);
  const OperandType result = {x.type.code, x.type.dimensions, 0.03F, -90};
  const cpu::Tensor logistic = run(kLogistic, {x}, {{x.type.code}})->front();
  for (const OperationCode code : {kMul, kSub}) {
    Graph graph;
    const auto input = graph.input(x.type);
    const SharedModel model =
        *graph.finish({graph.add(code, {graph.add(kLogistic, {input}), input, 3}, {result})});
    EXPECT_TRUE(matches(cpu::evaluate(model, std::vector{x})->front(),
                        run(code, {logistic, x, 3}, {result})->front()));

    cpu::Executor executor(model);
    std::vector<std::byte> bytes = x.bytes;
    RecordingObserver observer;
    ASSERT_TRUE(run_with(executor, {bind(bytes)}, {bind(bytes)}, &observer).ok());
    EXPECT_EQ(std::vector(observer.results[0], observer.results[0] + bytes.size()), logistic.bytes);
  }
}

TEST(Planning, ATemporaryTakesTheQuantisationOfItsOperation) {
  Graph graph;
  const cpu::Tensor x = qu8({1}, 1, 10, {10});
  const auto half = graph.add(kLogistic, {graph.input(x.type)}, {x.type});
  const auto outputs = cpu::evaluate(*graph.finish({graph.add(kDequantize, {half})}), std::vector{x});
  EXPECT_TRUE(matches(outputs->front(), f32({1}, {0.5})));
}

TEST(Planning, AFailureNamesAnInputWhoseQuantisationWasOverridden) {
  const auto failure_with_relu_scale = [](float scale) {
    Graph graph;
    const cpu::Tensor x = qu8({1, 1}, 2, 0, {10});
    // The unknown batch size stops Graph from detecting the error when the model is built.
    const auto input = graph.input(x.type.with_dimensions({0, 1}));
    const auto y = graph.add(kRelu, {input}, {OperandType{x.type.code, {0, 1}, scale}});
    const auto weights = graph.constant({x.type.code, {1, 1}, 1}, std::vector<std::uint8_t>{1});
    const auto bias = graph.constant({OperandCode::kTensorInt32, {1}, 0.5F}, std::vector{0});
    const auto z = graph.add(kFullyConnected, {y, weights, bias, 0}, {OperandType{x.type.code, {0, 1}, 4}});
    return std::string(cpu::evaluate(*graph.finish({z}), std::vector{x}).status().message());
  };
  EXPECT_THAT(failure_with_relu_scale(0.5F),
              testing::AllOf(HasSubstr("bias has scale 0.5"), HasSubstr("input 0 is declared with scale 0.5"),
                             HasSubstr("imposes 2 and 0")));
  EXPECT_THAT(failure_with_relu_scale(2), testing::EndsWith("the input and the weights"));
}

TEST(Planning, PassesEmptyTensorsOnlyToOperationsThatAcceptThem) {
  const auto after_empty_slice = [](OperationCode code) {
    Graph graph;
    const auto empty = graph.add(kSlice, {graph.input(floats({2})), std::vector{1}, std::vector{0}});
    return cpu::evaluate(*graph.finish({graph.add(code, {empty})}), std::vector{f32({2}, {1, 2})});
  };
  EXPECT_TRUE(matches(after_empty_slice(kRelu)->front(), f32({0}, {})));
  EXPECT_THAT(after_empty_slice(kExp).status().message(), HasSubstr("must not be empty"));
}

TEST(Planning, NamesAnOperationThatTheCpuCannotCompute) {
  Graph graph;
  const auto y = graph.add(kCustom, {graph.input(floats({1}))}, {floats({1})}, "FlexErf");
  const Status status = cpu::evaluate(*graph.finish({y}), std::vector{f32({1}, {1})}).status();
  EXPECT_EQ(status.code(), ResultCode::kOpFailed);
  EXPECT_THAT(status.message(), HasSubstr("FlexErf"));
}

TEST(Planning, RejectsAResultBeyondTheSizeLimit) {
  Graph graph;
  const auto sum = graph.add(kAdd, {graph.input(floats({0, 1})), graph.input(floats({0})), 0});
  const std::vector inputs{random_tensor(floats({40'000, 1}), 1), random_tensor(floats({40'000}), 2)};
  EXPECT_THAT(cpu::evaluate(*graph.finish({sum}), inputs).status().message(), HasSubstr("4 GiB"));
}

TEST(Scratch, KeepsEarlierAllocationsAndThenFitsThemInOneBuffer) {
  cpu::ScratchBuffer scratch;
  int* first = scratch.take<int>(10);
  *first = 7;
  std::fill_n(scratch.take<int>(100'000), 100'000, 1);
  EXPECT_EQ(*first, 7);
  scratch.reset();
  first = scratch.take<int>(10);
  EXPECT_EQ(scratch.take<int>(100'000), first + cpu::kBufferAlignment / sizeof(int));
}

TEST(Scratch, MoreThanPhysicalMemoryIsOutOfMemory) {
  cpu::ScratchBuffer scratch;
  for (const std::size_t count : {std::size_t{1} << 50, (std::size_t{1} << 62) + 1}) {
    const Status status =
        cpu::catch_out_of_memory([&] { return scratch.take<float>(count) ? Status() : op_failed(""); });
    EXPECT_EQ(status.code(), ResultCode::kOutOfMemory);
  }
}

}  // namespace
}  // namespace nnemu::test
