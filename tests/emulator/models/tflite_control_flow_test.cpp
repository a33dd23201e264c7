#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

class TfliteControlFlow : public TfliteTest {
 protected:
  // Takes a counter, a limit and a float tensor.
  int counter_below_limit() {
    const int subgraph = begin_subgraph();
    const int counter = input(i32());
    const int limit = input(i32());
    input(f32());
    end_subgraph({add(LESS, {counter, limit}, flags())});
    return subgraph;
  }

  // Each round applies `code` to the tensor and itself.
  Indexes loop(int limit, int x, fb::Code code) {
    const int condition = counter_below_limit();
    const int body = begin_subgraph();
    const int counter = input(i32());
    const int same_limit = input(i32());
    const int value = input(f32());
    end_subgraph({add(ADD, {counter, scalar(1)}, i32()), same_limit, add(code, {value, value})});
    return add_many(WHILE, {scalar(0), limit, x}, {i32(), i32(), f32()},
                    fb::CreateWhileOptions(builder(), condition, body));
  }

  // The tensor negated, or else as it is.
  int negated_if(int condition, int x) {
    const int negating = begin_subgraph();
    end_subgraph({add(NEG, {input(f32())})});
    const int passing = begin_subgraph();
    end_subgraph({input(f32())});
    return add(IF, {condition, x}, f32(), fb::CreateIfOptions(builder(), negating, passing));
  }

  int handle(const char* name) {
    return add(VAR_HANDLE, {}, {fb::Element::RESOURCE},
               fb::CreateVarHandleOptionsDirect(builder(), nullptr, name));
  }
};

TEST_F(TfliteControlFlow, IfChoosesAtRunTime) {
  const int yes = input(flags(), {1});
  const int no = input(flags({1}), {0});
  const int x = input(f32({2}), {1, 2});
  EXPECT_THAT(run_all({negated_if(yes, x), negated_if(no, x), negated_if(yes, constant(f32(), {3}))}),
              ElementsAre(is_array({2}, {-1, -2}), is_array({2}, {1, 2}), is_array({}, {-3})));
  EXPECT_THAT(operations(), testing::Each("IF"));
}

TEST_F(TfliteControlFlow, IfWithAConstantConditionIsItsBranch) {
  EXPECT_THAT(run(negated_if(constant(flags(), {1}), input(f32({1}), {4}))), is_array({1}, {-4}));
  EXPECT_THAT(operations(), ElementsAre("NEG"));
}

TEST_F(TfliteControlFlow, WhileReturnsChangedAndUnchangedValues) {
  const int limit = input(i32(), {3});
  EXPECT_THAT(run_all(loop(limit, input(f32({2}), {1, 5}), ADD)),
              ElementsAre(is_array({}, {3}), is_array({}, {3}), is_array({2}, {8, 40})));
  EXPECT_THAT(operations(), testing::Contains("WHILE"));
}

TEST_F(TfliteControlFlow, WhileWithGrowingShapesIsUnrolled) {
  EXPECT_THAT(run(loop(scalar(2), input(f32({1}), {7}), CONCATENATION)[2]), is_array({4}, {7, 7, 7, 7}));
  EXPECT_THAT(operations(), ElementsAre("CONCATENATION", "CONCATENATION"));
}

TEST_F(TfliteControlFlow, WhileWhoseShapesDependOnAnInputRuns) {
  const int limit = input(i32(), {2});
  EXPECT_THAT(run(loop(limit, input(f32({1}), {7}), CONCATENATION)[2]), is_array({4}, {7, 7, 7, 7}));
}

TEST_F(TfliteControlFlow, EndlessUnrollingStopsAndLeavesOneCustomOperator) {
  EXPECT_THAT(load({loop(scalar(1e9), input(f32({1})), SKIP_GRAM)[2]}).custom_operators,
              ElementsAre(AllOf(HasSubstr("WHILE"), HasSubstr("SKIP_GRAM"))));
  EXPECT_EQ(operations().size(), 1);
}

TEST_F(TfliteControlFlow, ALoopThatWouldUnrollPastTheBudgetBecomesACustomOperator) {
  const int condition = counter_below_limit();
  const int body = begin_subgraph();
  const int counter = input(i32());
  const int limit = input(i32());
  const int value = input(f32());
  const int wide = add(CONCATENATION, Indexes(1000, value));
  end_subgraph({add(ADD, {counter, scalar(1)}, i32()), limit, add(SLICE, {wide, ints({0}), ints({2})})});
  const Indexes results = add_many(WHILE, {scalar(0), scalar(900), input(f32({1}))}, {i32(), i32(), f32({2})},
                                   fb::CreateWhileOptions(builder(), condition, body));
  EXPECT_THAT(load({add(NEG, {results[2]})}).custom_operators, ElementsAre(HasSubstr("too long to unroll")));
  EXPECT_THAT(operations(), ElementsAre("FOREIGN", "NEG"));
}

TEST_F(TfliteControlFlow, VariablesStartAsAssignedOnceAndLast) {
  const int setup = begin_subgraph();
  add({ASSIGN_VARIABLE, {handle("other"), constant(f32({1}), {-1})}});
  add({ASSIGN_VARIABLE, {handle("total"), constant(f32({1}), {100})}});
  end_subgraph({});
  add({.code = CALL_ONCE, .options = fb::CreateCallOnceOptions(builder(), setup)});
  const int before = add(READ_VARIABLE, {handle("total")});
  add({ASSIGN_VARIABLE, {handle("total"), add(ADD, {before, input(f32({1}), {5})})}});
  const int after = add(READ_VARIABLE, {handle("total")});
  EXPECT_THAT(run_all({before, after}, 3), ElementsAre(is_array({1}, {110}), is_array({1}, {115})));
  EXPECT_EQ(loaded().states.size(), 1);
}

TEST_F(TfliteControlFlow, AnAssignmentThatCannotBeLoweredIsNotLost) {
  const int before = add(READ_VARIABLE, {handle("v")}, f32({1}));
  add({ASSIGN_VARIABLE, {handle("v"), input(f32({2}))}});
  EXPECT_THAT(load({before}).custom_operators, ElementsAre(HasSubstr("ASSIGN_VARIABLE")));
}

TEST_F(TfliteControlFlow, RecursionIsRefused) {
  const int self = begin_subgraph();
  const int flag = input(flags());
  end_subgraph({add(IF, {flag, flag}, flags(), fb::CreateIfOptions(builder(), self, self))});
  const int x = input(flags());
  EXPECT_THAT(refusal({add(IF, {x, x}, flags(), fb::CreateIfOptions(builder(), self, self))}),
              HasSubstr("subgraph 1 calls itself"));
}

TEST_F(TfliteControlFlow, DeepNestingIsRefused) {
  int inner = begin_subgraph();
  end_subgraph({input(flags())});
  const auto call_inner = [&] {
    const int flag = input(flags());
    return add(IF, {flag, flag}, flags(), fb::CreateIfOptions(builder(), inner, inner));
  };
  for (int depth = 0; depth < 40; ++depth) {
    const int outer = begin_subgraph();
    end_subgraph({call_inner()});
    inner = outer;
  }
  EXPECT_THAT(refusal({call_inner()}), HasSubstr("nested deeper than the limit of 16"));
}

}  // namespace
}  // namespace nnemu::test
