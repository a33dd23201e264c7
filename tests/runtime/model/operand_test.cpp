#include <cmath>

#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

Status add_alone(OperandType type) { return ModelBuilder().add_operand(std::move(type)).status(); }

TEST(OperandType, MustBeAKnownCode) {
  for (const int code : {-1, 16, 9999, 10002, 65536}) {
    EXPECT_TRUE(rejected(add_alone({static_cast<OperandCode>(code)}), "type")) << code;
  }
}

TEST(OperandType, ScalarHasNoDimensions) {
  EXPECT_TRUE(rejected(add_alone({OperandCode::kInt32, {0}}), "operand 0: it has shape [0]"));
}

TEST(OperandType, KnownDimensionsMustFitIn32Bits) {
  EXPECT_TRUE(accepted(add_alone({kB8, {0xffffffff}})));
  EXPECT_TRUE(rejected(add_alone({kF32, {1U << 30}}), "4 GiB"));
  EXPECT_TRUE(rejected(add_alone({kB8, {0, 1U << 16, 1U << 16}}), "4 GiB"));
  EXPECT_TRUE(rejected(add_alone({kB8, Dimensions(4, 1U << 16)}), "4 GiB"));
}

TEST(OperandType, QuantisedTypesHaveAScaleAndAZeroPointInRange) {
  const std::tuple<OperandCode, int, int> ranges[] = {
      {kQU, 0, 255}, {kQS, -128, 127}, {ops::kU16, 0, 65535}, {ops::kS8, 0, 0}, {ops::kS16, 0, 0}};
  for (const auto& [code, lowest, highest] : ranges) {
    SCOPED_TRACE(name_of(code));
    for (const int zero : {lowest, highest}) EXPECT_TRUE(accepted(add_alone({code, {1}, 1, zero})));
    for (const int zero : {lowest - 1, highest + 1})
      EXPECT_TRUE(rejected(add_alone({code, {1}, 1, zero}), "zero point"));
    for (const float scale : {0.0F, -1.0F, NAN})
      EXPECT_TRUE(rejected(add_alone({code, {1}, scale}), "scale"));
  }
}

TEST(OperandType, OtherTypesHaveNeitherUnlessOem) {
  EXPECT_TRUE(rejected(add_alone({kF32, {1}, 1}), "both must be 0"));
  EXPECT_TRUE(rejected(add_alone({kPerChannel, {1}, 0, 1}), "both must be 0"));
  EXPECT_TRUE(accepted(add_alone({OperandCode::kTensorOemByte, {1}, -1, 999})));
}

TEST(OperandType, Int32QuantisationIsCheckedOnlyAtFinish) {
  for (const OperandType& type : {OperandType{kI32, {1}, -1}, OperandType{kI32, {1}, 0, 1}}) {
    ModelBuilder builder = builder_with(2);
    ASSERT_TRUE(accepted(builder.set_value(*builder.add_operand(type, "bias"), nullptr, 0)));
    EXPECT_TRUE(rejected(finish_simply(builder), "tensor 'bias': it has scale"));
  }
}

TEST(ChannelScales, MustSuitTheOperand) {
  ModelBuilder builder = builder_with(1);
  const OperandIndex filter = *builder.add_operand({kPerChannel, {2, 0}});
  EXPECT_TRUE(
      rejected(builder.set_channel_scales(OperandIndex{0}, {0, {1}}), "only quant8_symm_per_channel"));
  EXPECT_TRUE(rejected(builder.set_channel_scales(filter, {2, {1, 1}}), "below the rank"));
  EXPECT_TRUE(rejected(builder.set_channel_scales(filter, {1, {}}), "must be known"));
  EXPECT_TRUE(rejected(builder.set_channel_scales(filter, {0, {1}}), "each of its 2 channels"));
  EXPECT_TRUE(rejected(builder.set_channel_scales(filter, {0, {1, 0}}), "channel 1"));
  EXPECT_TRUE(accepted(builder.set_channel_scales(filter, {0, {1, 2}})));
}

TEST(ChannelScales, AreNeededByFinish) {
  ModelBuilder builder = builder_with(1);
  ASSERT_TRUE(accepted(builder.add_operand({kPerChannel, {2}})));
  EXPECT_TRUE(rejected(finish_simply(builder), "no channel scales"));
}

TEST(OperandValue, MustHaveExactlyTheOperandsSize) {
  ModelBuilder builder = builder_with(1);
  const std::vector<float> values(65);
  EXPECT_TRUE(rejected(builder.set_value(OperandIndex{0}, values.data(), 260), "must have 256"));
  EXPECT_TRUE(rejected(builder.set_value(OperandIndex{0}, values.data(), 0), "empty"));
  EXPECT_TRUE(rejected(builder.set_value(OperandIndex{1}, values.data(), 256), "no operand 1"));
  EXPECT_TRUE(
      rejected(builder.set_value(*builder.add_operand({kF32, {0}}), values.data(), 4), "known shape"));
  EXPECT_TRUE(rejected(builder.set_value(*builder.add_operand({kF32}), values.data(), 4), "unknown rank"));
  EXPECT_TRUE(rejected(builder.set_value_from_memory(OperandIndex{0}, nullptr, 4), "must have 256"));
  EXPECT_TRUE(accepted(builder.set_value(*builder.add_operand({OperandCode::kOemScalar}), values.data(), 7)));
}

// Returns the first byte of a constant whose buffer held 1 when it was set, 2 at finish(), and 3 afterwards.
int byte_kept_of(std::uint32_t length) {
  ModelBuilder builder = builder_with(2);
  std::vector<std::uint8_t> bytes(length, 1);
  const OperandIndex value = *builder.add_operand({kB8, {length}});
  EXPECT_TRUE(accepted(builder.set_value(value, bytes.data(), length)));
  bytes[0] = 2;
  const SharedModel model = *finish_simply(builder, {value});
  bytes[0] = 3;
  return static_cast<int>(model->operands[value].value->bytes()[0]);
}

TEST(OperandValue, IsCopiedAtOnceIfShortAndOtherwiseAtFinish) {
  EXPECT_EQ(byte_kept_of(128), 1);
  EXPECT_EQ(byte_kept_of(129), 2);
}

TEST(OperandValue, LongOneCanBeReplacedByAnything) {
  ModelBuilder builder = builder_with(3);
  const std::vector<float> values(64);
  ASSERT_TRUE(accepted(builder.set_value(OperandIndex{2}, values.data(), 256)));
  ASSERT_TRUE(accepted(builder.set_value(OperandIndex{2}, nullptr, 0)));
  const SharedModel model = *finish_simply(builder, operands({0, 2}));
  EXPECT_EQ(model->operands.back().lifetime, Lifetime::kOmitted);
  EXPECT_EQ(model->operands.back().value, nullptr);
}

TEST(OperandValue, ModelsAndTheTypeModelGoTogether) {
  ModelBuilder tensor = builder_with(3);
  EXPECT_TRUE(
      rejected(tensor.set_value_from_model(OperandIndex{2}, nullptr), "finished", ResultCode::kBadState));
  ASSERT_TRUE(accepted(tensor.set_value_from_model(OperandIndex{2}, model_from({{kF32}}, {{kF32}}))));
  EXPECT_TRUE(rejected(finish_simply(tensor), "must be of type MODEL"));

  ModelBuilder unattached = builder_with(2);
  ASSERT_TRUE(accepted(unattached.add_operand({OperandCode::kModel})));
  EXPECT_TRUE(rejected(finish_simply(unattached), "refers to no model"));
}

}  // namespace
}  // namespace nnemu::test
