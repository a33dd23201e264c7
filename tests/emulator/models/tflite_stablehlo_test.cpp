#include <cstdint>
#include <vector>

#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

class TfliteStablehlo : public TfliteTest {
 protected:
  auto longs(const std::vector<std::int64_t>& values) { return builder().CreateVector(values); }

  // Makes a subgraph of one operator, with as many inputs of that shape as are asked for.
  int subgraph_of(fb::Code code, std::size_t inputs, const Indexes& shape = {}) {
    const int number = begin_subgraph();
    Indexes arguments(inputs);
    for (int& argument : arguments) argument = input(f32(shape));
    end_subgraph({add(code, arguments)});
    return number;
  }
};

TEST_F(TfliteStablehlo, GatherClampsItsStarts) {
  // Each start is (column, row), and each slice is two columns of one row.
  const auto options =
      fb::CreateStablehloGatherOptions(builder(), longs({0}), longs({0}), longs({1, 0}), 1, longs({1, 2}));
  EXPECT_THAT(
      run(add(STABLEHLO_GATHER, {input(f32({2, 3}), counting(6)), input(i32({3, 2}), {1, 0, 9, 9, -1, 1})},
              f32(), options)),
      is_array({2, 3}, {1, 4, 3, 2, 5, 4}));
}

TEST_F(TfliteStablehlo, GatherRefusesAnAxisThatDoesNotExist) {
  const auto options =
      fb::CreateStablehloGatherOptions(builder(), longs({5}), longs({}), longs({0}), 1, longs({1}));
  EXPECT_THAT(refusal({add(STABLEHLO_GATHER, {input(f32({2})), input(i32({3}))}, f32(), options)}),
              HasSubstr("STABLEHLO_GATHER"));
}

TEST_F(TfliteStablehlo, ScatterCombinesAndDropsWhatIsOutside) {
  const int sum = subgraph_of(STABLEHLO_ADD, 2);
  const int second = begin_subgraph();
  input(f32());
  end_subgraph({input(f32())});
  const Indexes inputs = {input(f32({3}), {10, 20, 30}), input(i64({2}), {0, 2}),
                          input(f32({2, 2}), {1, 2, 3, 4})};
  const auto scattered = [&](int combiner) {
    return add(STABLEHLO_SCATTER, inputs, f32(),
               fb::CreateStablehloScatterOptions(builder(), longs({1}), longs({}), longs({0}), 1, combiner));
  };
  EXPECT_THAT(run_all({scattered(sum), scattered(second)}),
              ElementsAre(is_array({3}, {11, 22, 33}), is_array({3}, {1, 2, 3})));
}

TEST_F(TfliteStablehlo, ReduceWindowPadsAndDilatesWithItsInitialValue) {
  const int largest = subgraph_of(STABLEHLO_MAXIMUM, 2);
  const int x = input(f32({2, 3}), {1, 8, 3, 4, 5, 9});
  const int initial = input(f32(), {2});
  const auto options = fb::CreateStablehloReduceWindowOptions(
      builder(), longs({1, 2}), longs({1, 1}), longs({2, 1}), longs({1, 2}), longs({0, 0, 1, 0}), largest);
  const auto list = [&](const Numbers& numbers) { return constant(i64({2}), numbers); };
  const int sums = add(REDUCE_WINDOW, {x, initial, list({2, 2}), list({1, 1}), list({1, 1})}, f32(),
                       fb::CreateReduceWindowOptions(builder(), 1));
  EXPECT_THAT(run_all({add(STABLEHLO_REDUCE_WINDOW, {x, initial}, f32(), options), sums}),
              ElementsAre(is_array({3, 2}, {8, 3, 2, 2, 5, 9}), is_array({1, 2}, {20, 27})));
}

TEST_F(TfliteStablehlo, CaseTakesTheLastBranchForANumberOutOfRange) {
  const Indexes branches = {subgraph_of(NEG, 1, {1}), subgraph_of(SQUARE, 1, {1})};
  const int x = input(f32({1}), {3});
  const auto chosen = [&](int number) {
    return add(STABLEHLO_CASE, {number, x}, f32(), fb::CreateCaseOptionsDirect(builder(), &branches));
  };
  EXPECT_THAT(run_all({chosen(input(i32(), {0})), chosen(input(i32(), {-1})), chosen(scalar(0))}),
              ElementsAre(is_array({1}, {-3}), is_array({1}, {9}), is_array({1}, {-3})));
}

}  // namespace
}  // namespace nnemu::test
