#include "runtime/operations/matching.h"

#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

constexpr OperandCode kInt = OperandCode::kInt32;
constexpr OperandCode kFloat = OperandCode::kFloat32;

// Returns a string such as "level 3", or the error message. The first input has the given rank.
std::string verdict(const ops::Definition& definition, const std::vector<OperandCode>& inputs,
                    const std::vector<OperandCode>& outputs, std::size_t rank = 1) {
  std::vector<OperandType> types;
  std::vector<OperandView> views;
  types.reserve(inputs.size() + outputs.size());
  views.reserve(inputs.size());
  for (const OperandCode code : inputs) views.push_back({&types.emplace_back(OperandType{code})});
  for (const OperandCode code : outputs) types.push_back({code});
  types[0].dimensions.resize(rank, 1);
  const auto level =
      ops::match_signature(definition, {definition.code, views, std::span(types).last(outputs.size())});
  return level.ok() ? "level " + std::to_string(static_cast<int>(*level))
                    : std::string(level.status().message());
}

const ops::Definition kTwoForms{
    .signatures = {{.types = {{kF32, 1}, {kF16, 3}},
                    .inputs = {ops::tensor("x").max_rank(4), ops::real("beta"), ops::integer("a").trailing(2),
                               ops::integer("b")},
                    .outputs = {ops::tensor("y")}},
                   {.types = {{kQU, 2}},
                    .inputs = {ops::tensor("x"), ops::one_of("table", {kI32, kB8})},
                    .outputs = {ops::tensor("y"), ops::tensor("state").trailing(4)}}}};

TEST(Matching, GivesTheHighestLevelOfTypeAndTrailingSlots) {
  EXPECT_EQ(verdict(kTwoForms, {kF32, kFloat}, {kF32}), "level 1");
  EXPECT_EQ(verdict(kTwoForms, {kF32, kFloat, kInt, kInt}, {kF32}), "level 2");
  EXPECT_EQ(verdict(kTwoForms, {kF16, OperandCode::kFloat16, kInt, kInt}, {kF16}), "level 3");
  EXPECT_EQ(verdict(kTwoForms, {kQU, kB8}, {kQU, kQU}), "level 4");
}

TEST(Matching, ExplainsAgainstTheClosestSignature) {
  EXPECT_EQ(verdict(kTwoForms, {kF32, kFloat, kInt}, {kF32}),
            "it has 3 inputs; it must have 2 or 4 (x, beta, a, b)");
  EXPECT_EQ(verdict(kTwoForms, {kF32, kFloat, kInt, kInt}, {kF32, kF32}),
            "it has 2 outputs; it must have 1 (y)");
  EXPECT_EQ(verdict(kTwoForms, {kI32, kFloat}, {kI32}),
            "input 0 (x) is TENSOR_INT32; it must be TENSOR_FLOAT32, TENSOR_QUANT8_ASYMM or TENSOR_FLOAT16");
  EXPECT_EQ(verdict(kTwoForms, {kF16, kFloat}, {kF16}),
            "input 1 (beta) is FLOAT32; it must be FLOAT16 to go with input 0 (x)");
  EXPECT_EQ(verdict(kTwoForms, {kQU, kFloat}, {kQU}),
            "input 1 (table) is FLOAT32; it must be TENSOR_INT32 or TENSOR_BOOL8");
  EXPECT_EQ(verdict(kTwoForms, {kF32, kFloat}, {kF32}, 5), "input 0 (x) has rank 5; it must have at most 4");
}

TEST(Matching, RepeatedSlotTakesWhatTheOthersLeave) {
  const ops::Definition joining{
      .signatures = {
          {{{kF32, 1}}, {ops::tensor("part").repeated(), ops::integer("axis")}, {ops::tensor("whole")}}}};
  EXPECT_EQ(verdict(joining, {kF32, kF32, kF32, kInt}, {kF32}), "level 1");
  EXPECT_EQ(verdict(joining, {kF32, kF32, kF32}, {kF32}),
            "input 2 (axis) is TENSOR_FLOAT32; it must be INT32");
  EXPECT_EQ(verdict(joining, {kF32}, {kF32}), "it has 1 input; it must have 2 or more (part..., axis)");
}

TEST(Matching, MainTypeMayComeFromAnOutput) {
  const ops::Definition filling{
      .signatures = {{{{kF32, 4}, {kF16, 4}}, {ops::real("value")}, {ops::tensor("y")}}}};
  EXPECT_EQ(verdict(filling, {kFloat}, {kF16}, 0),
            "input 0 (value) is FLOAT32; it must be FLOAT16 to go with output 0 (y)");
}

}  // namespace
}  // namespace nnemu::test
