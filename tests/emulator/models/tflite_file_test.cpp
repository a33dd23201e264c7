#include <boost/random/mersenne_twister.hpp>

#include "runtime/operations/analysis.h"
#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

using SparseLevels = std::vector<flatbuffers::Offset<fb::SparseLevel>>;

class TfliteFile : public TfliteTest {
 protected:
  // A 2 x 4 matrix in blocks of 1 x 2, of which these are stored.
  int sparse_matrix(const Indexes& segments, const std::vector<std::uint8_t>& indices,
                    const Numbers& stored) {
    const SparseLevels levels{fb::CreateSparseLevel(builder(), false, 2),
                              fb::CreateSparseLevel(builder(), true, 0, fb::IndexList::Int32List,
                                                    fb::CreateInt32ListDirect(builder(), &segments).Union(),
                                                    fb::IndexList::Uint8List,
                                                    fb::CreateUint8ListDirect(builder(), &indices).Union()),
                              fb::CreateSparseLevel(builder(), false, 2)};
    const Indexes order{0, 1, 2};
    const Indexes blocked{1};
    const Spec spec{.element = fb::Element::FLOAT16,
                    .shape = {2, 4},
                    .sparsity = fb::CreateSparsityDirect(builder(), &order, &blocked, &levels)};
    return add(DEQUANTIZE, {add(DENSIFY, {constant(spec, stored)}, {fb::Element::FLOAT16})});
  }

  int plus_zero(int value) { return add(ADD, {value, input(f32({1}), {0})}); }

  int open_input() {
    const int x =
        input({.shape = {1, 1, 2}, .name = "serving_default_x:0", .signature = {1, -1, 2}}, counting(6));
    alias_input("x", x);
    return add(RESHAPE, {x, ints({-1})}, f32({2}));
  }
};

std::string refusal_of_bytes(const std::string& bytes) {
  try {
    import_bytes(bytes);
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

TEST_F(TfliteFile, SparseFloat16WeightsBecomeOneConstant) {
  EXPECT_THAT(run(plus_zero(sparse_matrix({0, 1, 2}, {1, 0}, {1, 2, 3, 4}))),
              is_array({2, 4}, {0, 0, 1, 2, 3, 4, 0, 0}));
  EXPECT_THAT(operations(), ElementsAre("ADD"));
}

TEST_F(TfliteFile, SparseIndexOutsideItsDimension) {
  EXPECT_THAT(refusal({plus_zero(sparse_matrix({0, 1, 2}, {1, 2}, {1, 2, 3, 4}))}),
              HasSubstr("index 2 in a dimension of 2"));
}

TEST_F(TfliteFile, SparseLayoutWithTooFewElements) {
  EXPECT_THAT(refusal({plus_zero(sparse_matrix({0, 1, 2}, {1, 0}, {1, 2, 3}))}),
              HasSubstr("more elements than are stored"));
}

TEST_F(TfliteFile, SparseSegmentsOutOfOrder) {
  EXPECT_THAT(refusal({plus_zero(sparse_matrix({1, 0, 2}, {1, 0}, {1, 2, 3, 4}))}),
              HasSubstr("out of order"));
}

TEST_F(TfliteFile, Int4WeightsAreLowHalfFirst) {
  const int weights = raw_constant({fb::Element::INT4, {3}, {0.5}}, {0x8F, 0x07});
  EXPECT_THAT(run(plus_zero(add(DEQUANTIZE, {weights}))), is_array({3}, {-0.5, -4, 3.5}));
}

TEST_F(TfliteFile, WeightsMayFollowTheFlatbuffer) {
  constexpr std::size_t kOffset = 4097;
  std::string contents = bytes({plus_zero(outside_constant(f32({1}), kOffset, 4))});
  EXPECT_THAT(refusal_of_bytes(contents), HasSubstr("beyond the end of the file"));
  contents.resize(kOffset);
  contents.append("\0\0\xc0\x3f", 4);
  const cpu::Tensor zero = cpu::Tensor::from_numbers({OperandCode::kTensorFloat32, {1}}, {{0.0}});
  EXPECT_THAT(cpu::evaluate(import_bytes(contents).model, {&zero, 1})->front().numbers(), ElementsAre(1.5));
}

TEST_F(TfliteFile, AConstantReadTwiceIsHeldOnce) {
  const int weights = constant(named("w", f32({100})), counting(100));
  const SharedModel model = load({add(MUL, {plus_zero(weights), weights})}).model;
  EXPECT_EQ(std::ranges::count(model->operands, "w", &Operand::name), 1);
}

TEST_F(TfliteFile, NamesAreKeptAndMadePrintable) {
  const int relu = add(RELU, {input(named("größe", f32({2})))}, named("dense/Relu;dense/BiasAdd", f32()));
  const SharedModel model = load({add(SQUARE, {relu}, named("bad\xff\nname", f32()))}).model;
  EXPECT_EQ(loaded().inputs[0].name, "größe");
  EXPECT_EQ(describe(*model, OperationIndex{0}), "operation 0 (RELU 'dense/Relu')");
  EXPECT_EQ(describe(*model, model->operations.front().outputs[0]), "tensor 'dense/Relu;dense/BiasAdd'");
  EXPECT_EQ(describe(*model, OperationIndex{1}), "operation 1 (MUL 'SQUARE:bad\\xff\\x0aname')");
}

TEST_F(TfliteFile, OutputsMayBeInputsConstantsOrRepeats) {
  const int x = input(i32({1}), {3});
  const int y = add(NEG, {x}, i32());
  EXPECT_THAT(run_all({x, y, y, constant(f32(), {2})}),
              ElementsAre(is_array({1}, {3}), is_array({1}, {-3}), is_array({1}, {-3}), is_array({}, {2})));
}

class TfliteInputKey : public TfliteFile, public testing::WithParamInterface<const char*> {};

TEST_P(TfliteInputKey, GivesAShapeThatReplacesStaleOnes) {
  EXPECT_THAT(run_all({open_input()}, 1, {{{GetParam(), {1, 3, 2}}}}),
              ElementsAre(is_array({6}, counting(6))));
}

INSTANTIATE_TEST_SUITE_P(PositionNameOrAlias, TfliteInputKey,
                         testing::Values("0", "serving_default_x:0", "x"));

TEST_F(TfliteFile, UnknownInputListsTheKnownOnes) {
  EXPECT_THAT(refusal({open_input()}, {{{"y", {1}}}, {"scenario.yaml", 7}}),
              AllOf(HasSubstr("scenario.yaml:7: the model has no input 'y'"),
                    HasSubstr("a name: serving_default_x:0")));
}

TEST_F(TfliteFile, FixedDimensionCannotBeChanged) {
  EXPECT_THAT(refusal({open_input()}, {{{"x", {1, 3, 5}}}}), HasSubstr("The file allows [1, ?, 2]"));
}

TEST_F(TfliteFile, ShapesThatDoNotFitNameTheOperator) {
  const int y = add(ADD, {input(f32({2})), constant(f32({2}), {1, 2})}, named("sum", f32()));
  EXPECT_THAT(refusal({y}, {{{"0", {3}}}}), AllOf(HasSubstr("operator 0 (ADD 'sum')"),
                                                  HasSubstr("[3] and [2]"), HasSubstr("input shapes")));
}

TEST_F(TfliteFile, UnknownOperatorsStayInTheGraph) {
  const int words = add(SKIP_GRAM, {add(NEG, {input(f32({1, 8}))})}, named("words", f32({1, 5})));
  const int scratch = tensor(u8(1, 0, {64}));
  const int y = tensor(f32({1, 5}));
  add({.code = CUSTOM, .inputs = {add(RELU, {words}), scratch}, .outputs = {y}, .custom_name = "Mine"});
  EXPECT_THAT(load({y}).custom_operators,
              ElementsAre(HasSubstr("operator 1 (SKIP_GRAM 'words')"), HasSubstr("Mine")));
  EXPECT_THAT(operations(), testing::IsSupersetOf({"NEG", "FOREIGN", "RELU", "FOREIGN"}));
  EXPECT_THAT(ops::static_loads(*loaded().model), testing::Each(testing::Optional(testing::_)));
}

TEST_F(TfliteFile, FormsThatNnapiLacksAreComputedToo) {
  const Spec wide{fb::Element::INT16, {2}, {0.5}};
  const int x = input(wide, {300, -20000});
  const int n = input(i64({1}), {3});
  EXPECT_THAT(run_all({add(ADD, {x, x}, wide), add(ADD, {n, constant(i64({1}), {1e12})}, i64({1})),
                       add(TILE, {input(f32({1}), {5}), n}, f32({4}))}),
              ElementsAre(is_array({2}, {600, -32768}), is_array({1}, {1e12 + 3}), is_array({3}, {5, 5, 5})));
}

TEST_F(TfliteFile, InputsWithoutNamesAreAskedForByPosition) {
  EXPECT_THAT(refusal({add(NEG, {input(f32({1}))})}, {{{"x", {2}}}}),
              HasSubstr("no names, so use a position"));
}

TEST_F(TfliteFile, ACustomOperatorsResultFollowsItsResizedInput) {
  const int x = input(f32({1, 2}));
  const SharedModel model = load({add(SKIP_GRAM, {x, x}, f32({1, 2}))}, {{{"0", {5, 2}}}}).model;
  EXPECT_THAT(model->operands[model->outputs[0]].type.dimensions, ElementsAre(5, 2));
}

TEST(TfliteDamage, EachKindHasItsOwnMessage) {
  const std::pair<int (*)(TfliteWriter&), const char*> cases[] = {
      {[](TfliteWriter& file) { return file.add(NEG, {99}); }, "tensor 99 is used, but there are only"},
      {[](TfliteWriter& file) { return file.add(ADD, {0}); }, "input 1 is missing"},
      {[](TfliteWriter& file) { return file.add(NEG, {file.tensor(f32({1}))}); },
       "read before anything has written it"},
      {[](TfliteWriter& file) { return file.add(NEG, {file.tensor(f32({1}), 50)}); }, "buffer 50"},
      {[](TfliteWriter& file) { return file.constant(f32({3}), {1}); },
       "needs 12 bytes, but its buffer has 4"},
      {[](TfliteWriter& file) { return file.input(f32({-3})); }, "a dimension would be -3"},
      {[](TfliteWriter& file) { return file.input(f32({1 << 30, 1 << 30, 1 << 30})); }, "limit of 2 GiB"},
      {[](TfliteWriter& file) { return file.input(f32(Indexes(17, 1))); }, "too large: a shape has 17"},
      {[](TfliteWriter& file) { return file.input(u8(-1, 0)); }, "type or quantisation"},
      {[](TfliteWriter& file) { return file.input(i8(1, 200)); }, "type or quantisation"},
      {[](TfliteWriter& file) { return file.constant({fb::Element::INT8, {3}, {1, 2}}, {1, 2, 3}); },
       "2 scales"},
      {[](TfliteWriter& file) { return file.state(f32({1 << 28})); }, "unpack to more than 256 MiB"},
      {[](TfliteWriter& file) { return file.add(TRANSPOSE, {0, file.ints({0, 0})}); },
       "each axis of [2, 2] once"},
      {[](TfliteWriter& file) { return file.add(TILE, {0, file.ints({1 << 20, 1 << 20})}); }, "GiB"},
      {[](TfliteWriter& file) { return file.add(RANGE, {file.scalar(0), file.scalar(1), file.scalar(0)}); },
       "steps of 0"},
      {[](TfliteWriter& file) {
         return file.add(WHILE, {0}, f32(), fb::CreateWhileOptions(file.builder(), 4, 4));
       },
       "subgraph 4"},
      {[](TfliteWriter& file) { return file.add(CONCATENATION, Indexes(1'100'000, 0)); },
       "the model is too large"},
      {[](TfliteWriter& file) { return file.add(SUM, {0, file.ints(Numbers(5000))}); },
       "too large: a list of sizes or axes has 5000"},
  };
  for (const auto& [damage, message] : cases) {
    TfliteWriter file;
    file.input(f32({2, 2}));
    EXPECT_THAT(file.refusal({damage(file)}), HasSubstr(message));
  }
}

TEST(TfliteDamage, OtherFilesAreToldApart) {
  EXPECT_THAT(refusal_of_bytes(""), HasSubstr("empty"));
  EXPECT_THAT(refusal_of_bytes("name: a scenario"), HasSubstr("not a TensorFlow Lite model"));
  EXPECT_THAT(refusal_of_bytes("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("git lfs pull"));
}

TEST_F(TfliteFile, TruncationIsRefusedAndChangedBytesNeverCrash) {
  const int sum = plus_zero(sparse_matrix({0, 1, 2}, {1, 0}, {1, 2, 3, 4}));
  const std::string whole =
      bytes({add(MEAN, {add(PAD, {sum, constant(i32({2, 2}), {1, 0, 0, 1})}), ints({1})})});
  for (std::size_t size = 0; size + 8 < whole.size(); size += 13)
    EXPECT_NE(refusal_of_bytes(whole.substr(0, size)), "") << size;

  boost::random::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string damaged = whole;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    refused += refusal_of_bytes(damaged).empty() ? 0 : 1;
  }
  EXPECT_THAT(refused, AllOf(testing::Gt(100), testing::Lt(400)));
}

}  // namespace
}  // namespace nnemu::test
