#include <cmath>

#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

struct UnaryCase {
  fb::Code code;
  double (*expected)(double);
  Numbers inputs = {-7.5, -0.25, 0, 0.5, 2, 100};
};

TEST(TfliteElementwise, UnaryOperatorsFollowTheirFormulas) {
  const Numbers positive = {0.25, 1, 9};
  const UnaryCase cases[] = {
      {ABS, [](double x) { return std::abs(x); }},
      {NEG, [](double x) { return -x; }},
      {SIN, [](double x) { return std::sin(x); }},
      {COS, [](double x) { return std::cos(x); }, {0, 1, -2, 30000}},
      {FLOOR, [](double x) { return std::floor(x); }},
      {CEIL, [](double x) { return std::ceil(x); }},
      {ROUND,
       [](double x) { return std::nearbyint(x); },
       {-2.5, -1.5, -0.5, 0.49999997F, 0.5, 1.5, 2.75, 8388609}},
      {SIGN, [](double x) { return x == 0 ? 0 : std::copysign(1.0, x); }},
      {SQUARE, [](double x) { return x * x; }},
      {TANH, [](double x) { return std::tanh(x); }},
      {LOGISTIC, [](double x) { return 1 / (1 + std::exp(-x)); }},
      {RELU, [](double x) { return std::max(x, 0.0); }},
      {RELU6, [](double x) { return std::clamp(x, 0.0, 6.0); }},
      {RELU_N1_TO_1, [](double x) { return std::clamp(x, -1.0, 1.0); }},
      {RELU_0_TO_1, [](double x) { return std::clamp(x, 0.0, 1.0); }},
      {HARD_SWISH, [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {ELU, [](double x) { return x > 0 ? x : std::expm1(x); }},
      {ZEROS_LIKE, [](double) { return 0.0; }},
      {EXP, [](double x) { return std::exp(x); }, {-1, 0, 2}},
      {LOG, [](double x) { return std::log(x); }, positive},
      {SQRT, [](double x) { return std::sqrt(x); }, positive},
      {RSQRT, [](double x) { return 1 / std::sqrt(x); }, positive},
  };
  for (const auto& [code, formula, inputs] : cases) {
    Numbers expected(inputs.size());
    std::ranges::transform(inputs, expected.begin(), formula);
    TfliteWriter file;
    const int x = file.input(f32({static_cast<int>(inputs.size())}), inputs);
    EXPECT_THAT(file.run(file.add(code, {x})),
                is_array({static_cast<std::uint32_t>(inputs.size())}, expected, 2e-5))
        << fb::EnumNameCode(code);
  }
}

TEST(TfliteElementwise, BinaryOperatorsBroadcast) {
  const std::tuple<fb::Code, Spec, Numbers> cases[] = {
      {ADD, f32(), {-5, 4, 9, 5}},
      {SUB, f32(), {-9, 0, 5, 1}},
      {MUL, f32(), {-14, 4, 14, 6}},
      {DIV, f32(), {-3.5, 1, 3.5, 1.5}},
      {MAXIMUM, f32(), {2, 2, 7, 3}},
      {MINIMUM, f32(), {-7, 2, 2, 2}},
      {POW, f32(), {49, 4, 49, 9}},
      {PRELU, f32(), {-14, 2, 7, 3}},
      {SQUARED_DIFFERENCE, f32(), {81, 0, 25, 1}},
      {FLOOR_DIV, f32(), {-4, 1, 3, 1}},
      {FLOOR_MOD, f32(), {1, 0, 1, 1}},
      {ADD_N, f32(), {-5, 4, 9, 5}},
      {EQUAL, flags(), {0, 1, 0, 0}},
      {NOT_EQUAL, flags(), {1, 0, 1, 1}},
      {LESS, flags(), {1, 0, 0, 0}},
      {LESS_EQUAL, flags(), {1, 1, 0, 0}},
      {GREATER, flags(), {0, 0, 1, 1}},
      {GREATER_EQUAL, flags(), {0, 1, 1, 1}},
  };
  for (const auto& [code, result, expected] : cases) {
    TfliteWriter file;
    const int y = file.add(code, {file.input(f32({2, 2}), {-7, 2, 7, 3}), file.constant(f32(), {2})}, result);
    EXPECT_THAT(file.run(y), is_array({2, 2}, expected)) << fb::EnumNameCode(code);
  }
}

TEST_F(TfliteTest, LogicalOperators) {
  const int a = input(flags({4}), {0, 0, 1, 1});
  const int b = input(flags({4}), {0, 1, 0, 1});
  EXPECT_THAT(
      run_all({add(LOGICAL_AND, {a, b}, flags()), add(LOGICAL_OR, {a, b}, flags()),
               add(LOGICAL_NOT, {a}, flags()), add(SELECT_V2, {a, b, constant(flags(), {1})}, flags())}),
      ElementsAre(is_array({4}, {0, 0, 0, 1}), is_array({4}, {0, 1, 1, 1}), is_array({4}, {1, 1, 0, 0}),
                  is_array({4}, {1, 1, 0, 1})));
}

TEST_F(TfliteTest, IntegerDivisionTruncatesUnlessItFloors) {
  const int a = input(i32({4}), {7, -7, 7, -7});
  const int b = input(i32({4}), {2, 2, -2, -2});
  EXPECT_THAT(
      run_all({add(DIV, {a, b}, i32()), add(FLOOR_DIV, {a, b}, i32()), add(FLOOR_MOD, {a, b}, i32())}),
      ElementsAre(is_array({4}, {3, -3, -3, 3}), is_array({4}, {3, -4, -4, 3}),
                  is_array({4}, {1, 1, -1, -1})));
}

TEST_F(TfliteTest, FlooredDivisionOfQuantisedTensorsUsesTheStoredNumbers) {
  const Indexes inputs = {input(i8(0.5, 3, {1}), {-7}), input(i8(0.5, 3, {1}), {2})};
  EXPECT_THAT(run_all({add(FLOOR_DIV, inputs, i8(0.5, 3)), add(FLOOR_MOD, inputs, i8(0.5, 3))}),
              ElementsAre(is_array({1}, {-4}), is_array({1}, {1})));
}

TEST_F(TfliteTest, FloatDivisionFloorsTheExactQuotient) {
  Numbers a;
  Numbers b;
  Numbers quotients;
  Numbers remainders;
  for (const double divisor : {0.1F, -0.3F, 6.2831855F}) {
    for (const double times : {-1000003.0, -10.0, -1.0, 0.0, 0.5, 3.0, 7.0, 10.0, 4097.0, 9999999.0}) {
      a.push_back(static_cast<float>(times * divisor));
      b.push_back(divisor);
      quotients.push_back(std::floor(a.back() / divisor));
      remainders.push_back(a.back() - quotients.back() * divisor);
    }
  }
  const Indexes both = {input(f32({30}), a), input(f32({30}), b)};
  EXPECT_THAT(run_all({add(FLOOR_DIV, both), add(FLOOR_MOD, both)}),
              ElementsAre(is_array({30}, quotients, 0), is_array({30}, remainders, 1e-6)));
}

TEST_F(TfliteTest, ExactGeluFollowsTheErrorFunction) {
  Numbers inputs = {-1e30, 1024};
  for (int step = -128; step <= 128; ++step) inputs.push_back(step / 16.0);
  Numbers expected;
  for (const double x : inputs) expected.push_back(x * std::erfc(-x / std::sqrt(2.0)) / 2);
  EXPECT_THAT(run(add(GELU, {input(f32({259}), inputs)})), is_array({259}, expected, 1e-6));
}

TEST_F(TfliteTest, CastsWrapIntegersThatDoNotFitInAByte) {
  const int n = input(i32({4}), {-129, -1, 128, 2147483647});
  EXPECT_THAT(run_all({add(CAST, {n}, i8(1, 0)), add(CAST, {n}, u8(1, 0)),
                       add(CAST, {input(u8(1, 0, {2}), {5, 200})}, i8(1, 0)),
                       add(CAST, {input(i8(1, 0, {2}), {5, -56})}, u8(1, 0))}),
              ElementsAre(is_array({4}, {127, -1, -128, -1}), is_array({4}, {127, 255, 128, 255}),
                          is_array({2}, {5, -56}), is_array({2}, {5, 200})));
}

TEST(TfliteReduction, RunningSumsGoEitherWayWithOrWithoutTheirOwnElement) {
  for (const auto type : {f32, i32}) {
    TfliteWriter file;
    const int x = file.input(type({5, 1}), {1, 2, 4, 8, 16});
    const auto sums = [&](int axis, bool exclusive, bool reverse) {
      return file.add(CUMSUM, {x, file.scalar(axis)}, type({}),
                      fb::CreateCumsumOptions(file.builder(), exclusive, reverse));
    };
    EXPECT_THAT(file.run_all({sums(0, false, false), sums(0, true, false), sums(0, false, true),
                              sums(0, true, true), sums(-1, true, false)}),
                ElementsAre(is_array({5, 1}, {1, 3, 7, 15, 31}), is_array({5, 1}, {0, 1, 3, 7, 15}),
                            is_array({5, 1}, {31, 30, 28, 24, 16}), is_array({5, 1}, {30, 28, 24, 16, 0}),
                            is_array({5, 1}, {0, 0, 0, 0, 0})));
  }
}

TEST_F(TfliteTest, ActivationsThatNnapiCannotFuseFollowTheOperation) {
  const int n = input(i32({3}), {-2, 1, 5});
  const int x = input(f32({1}), {0.25});
  EXPECT_THAT(run_all({add(ADD, {n, n}, i32(), fb::CreateAddOptions(builder(), fb::Activation::RELU6)),
                       add(MUL, {x, x}, f32(), fb::CreateMulOptions(builder(), fb::Activation::TANH))}),
              ElementsAre(is_array({3}, {0, 2, 6}), is_array({1}, {std::tanh(0.0625)})));
}

TEST_F(TfliteTest, SelectRunsAlongTheFirstAxisAndSelectV2AlongTheLast) {
  const int condition = input(flags({2}), {1, 0});
  const int a = input(f32({2, 2}), {1, 2, 3, 4});
  const int b = constant(f32({2, 2}), {5, 6, 7, 8});
  EXPECT_THAT(run_all({add(SELECT, {condition, a, b}), add(SELECT_V2, {condition, a, b})}),
              ElementsAre(is_array({2, 2}, {1, 2, 7, 8}), is_array({2, 2}, {1, 6, 3, 8})));
}

TEST_F(TfliteTest, ActivationsWithOptions) {
  const int x = input(f32({2}), {-1, 1});
  const double low = 1 / (1 + std::exp(4.0));
  const double log_sum = std::log(std::exp(-1.0) + std::exp(1.0));
  EXPECT_THAT(
      run_all({add(LEAKY_RELU, {x}, f32(), fb::CreateLeakyReluOptions(builder(), 0.25)),
               add(GELU, {x}, f32(), fb::CreateGeluOptions(builder(), true)),
               add(SOFTMAX, {x}, f32(), fb::CreateSoftmaxOptions(builder(), 2)), add(LOG_SOFTMAX, {x}),
               add(L2_NORMALIZATION, {x}, f32(), fb::CreateL2NormOptions(builder(), fb::Activation::RELU)),
               add(LOCAL_RESPONSE_NORMALIZATION, {x}, f32(),
                   fb::CreateLocalResponseOptions(builder(), 1, 10, 3, 0.5))}),
      ElementsAre(is_array({2}, {-0.25, 1}), is_array({2}, {-0.158808, 0.841192}),
                  is_array({2}, {low, 1 - low}), is_array({2}, {-1 - log_sum, 1 - log_sum}),
                  is_array({2}, {0, std::sqrt(0.5)}), is_array({2}, {-0.25, 0.25})));
}

TEST_F(TfliteTest, QuantisedResultsTakeTheDeclaredScale) {
  const int x = input(u8(0.5, 100, {3}), {96, 100, 120});  // -2, 0, 10
  const Spec result = u8(0.25, 10);
  EXPECT_THAT(
      run_all({add(RELU6, {x}, result), add(ABS, {x}, result), add(QUANTIZE, {x}, result),
               add(QUANTIZE, {x}, i8(0.5, -28)), add(LOGISTIC, {x}, result), add(DEQUANTIZE, {x}),
               add(LEAKY_RELU, {x}, result, fb::CreateLeakyReluOptions(builder(), -0.5))}),
      ElementsAre(is_array({3}, {10, 10, 34}), is_array({3}, {18, 10, 50}), is_array({3}, {2, 10, 50}),
                  is_array({3}, {-32, -28, -8}), is_array({3}, {10, 12, 14}), is_array({3}, {-2, 0, 10}),
                  is_array({3}, {14, 10, 50})));
}

TEST_F(TfliteTest, QuantisedMulStaysIn8BitsWhereNnapiAllowsIt) {
  const int x = input(i8(0.5, 0, {2}), {2, -4});
  EXPECT_THAT(run_all({add(MUL, {x, x}, i8(0.5, 0)), add(MUL, {x, x}, i8(0.125, 0))}),
              ElementsAre(is_array({2}, {2, 8}), is_array({2}, {8, 32})));
  EXPECT_THAT(operations(), ElementsAre("MUL", "DEQUANTIZE", "DEQUANTIZE", "MUL", "QUANTIZE"));
}

TEST_F(TfliteTest, CastsIgnoreScalesAndCutOffFractions) {
  const int x = input(f32({3}), {-2.75, 0, 3.75});
  const int bytes = input(i8(0.5, 7, {2}), {-3, 100});
  const int truth = add(CAST, {x}, flags());
  EXPECT_THAT(run_all({add(CAST, {x}, i64()), add(CAST, {x}, i8(0.1, 5)), truth, add(CAST, {truth}, i32()),
                       add(CAST, {bytes})}),
              ElementsAre(is_array({3}, {-2, 0, 3}), is_array({3}, {-2, 0, 3}), is_array({3}, {1, 0, 1}),
                          is_array({3}, {1, 0, 1}), is_array({2}, {-3, 100})));
}

TEST_F(TfliteTest, BroadcastsAboveRankFour) {
  const int x = input(f32({2, 1, 2, 1, 2}), counting(8));
  const int mergeable = constant(f32({2, 1, 1, 1, 1}), {10, 20});
  const int alternating = constant(f32({2, 1, 2, 1}), {0, 100, 200, 300});
  const std::vector<Array> results = run_all({add(ADD, {x, mergeable}), add(ADD, {x, alternating})});
  EXPECT_THAT(results[0], is_array({2, 1, 2, 1, 2}, {10, 11, 12, 13, 24, 25, 26, 27}));
  Numbers expected;
  for (int at = 0; at < 32; ++at) {
    const auto bit = [at](int place) { return at >> place & 1; };
    expected.push_back(4 * bit(4) + 2 * bit(2) + bit(0) + 200 * bit(3) + 100 * bit(1));
  }
  EXPECT_THAT(results[1], is_array({2, 2, 2, 2, 2}, expected));
}

TEST(TfliteReduction, EachWorksOnFloatsAndIntegers) {
  const std::pair<fb::Code, Numbers> cases[] = {{SUM, {6, -15}},
                                                {MEAN, {2, -5}},
                                                {REDUCE_PROD, {6, -120}},
                                                {REDUCE_MAX, {3, -4}},
                                                {REDUCE_MIN, {1, -6}}};
  for (const auto& [code, expected] : cases) {
    for (const auto type : {f32, i32}) {
      TfliteWriter file;
      const int x = file.input(type({2, 3}), {1, 2, 3, -4, -5, -6});
      const int kept =
          file.add(code, {x, file.ints({1, 1})}, type({}), fb::CreateReducerOptions(file.builder(), true));
      EXPECT_THAT(file.run_all({file.add(code, {x, file.scalar(-1)}, type({})), kept}),
                  ElementsAre(is_array({2}, expected), is_array({2, 1}, expected)))
          << fb::EnumNameCode(code);
    }
  }
}

TEST_F(TfliteTest, ReducesBooleansScalarsNothingAndHighRanks) {
  const int truth = input(flags({2, 2}), {1, 0, 1, 1});
  const int x = input(f32({2, 1, 2, 1, 2}), counting(8));
  const int large = input(i32({3}), {16777216, 1, 2});
  EXPECT_THAT(
      run_all({add(REDUCE_ALL, {truth, ints({1})}, flags()), add(REDUCE_ANY, {truth, ints({0, 1})}, flags()),
               add(SUM, {x, ints({0, 4})}), add(SUM, {x, ints({})}), add(SUM, {large, ints({0})}, i32())}),
      ElementsAre(is_array({2}, {0, 1}), is_array({}, {1}), is_array({1, 2, 1}, {10, 18}),
                  is_array({2, 1, 2, 1, 2}, counting(8)), is_array({}, {16777219})));
}

TEST_F(TfliteTest, QuantisedMeanRoundsAtTheOutputScale) {
  const int x = input(i8(1, 0, {1, 2, 2, 1}), {1, 2, 2, 2});
  EXPECT_THAT(
      run_all({add(MEAN, {x, ints({1, 2})}, i8(0.125, -5)), add(MEAN, {x, ints({2})}, i8(0.125, -5))}),
      ElementsAre(is_array({1, 1}, {9}), is_array({1, 2, 1}, {7, 11})));
  EXPECT_THAT(operations(), ElementsAre("DEPTHWISE_CONV_2D", "RESHAPE", "DEQUANTIZE", "MEAN", "QUANTIZE"));
}

TEST_F(TfliteTest, RankingPrefersTheFirstOfEqualValues) {
  const int x = input(f32({5}), {1, 9, 1, 9, 9});
  const Indexes top = add_many(TOPK_V2, {x, scalar(2)}, {f32(), i32()});
  EXPECT_THAT(
      run_all({top[0], top[1], add(ARG_MAX, {x, scalar(0)}, i64()), add(ARG_MIN, {x, ints({-1})}, i32())}),
      ElementsAre(is_array({2}, {9, 9}), is_array({2}, {1, 3}), is_array({}, {1}), is_array({}, {0})));
  EXPECT_TRUE(loaded().outputs[2].is_int64);
}

}  // namespace
}  // namespace nnemu::test
