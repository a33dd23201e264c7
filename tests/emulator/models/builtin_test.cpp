#include <gmock/gmock.h>

#include <algorithm>
#include <boost/random/mersenne_twister.hpp>
#include <cmath>

#include "emulator/models/model_sources.h"
#include "runtime/operations/analysis.h"

namespace nnemu::test {
namespace {

struct Counts {
  double multiply_adds = 0;
  double weights = 0;
};

// In millions.
Counts counts_of(const BuiltinModelSpec& spec) {
  const SharedModel model = make_builtin_model(spec).model;
  const auto loads = ops::static_loads(*model);
  Counts counts;
  for (const OperationIndex index : model->operations.indices()) {
    const Operation& operation = model->operations[index];
    if (operation.code != OperationCode::kConv2D && operation.code != OperationCode::kDepthwiseConv2D)
      continue;
    counts.multiply_adds += loads[index]->work / 2e6;
    for (const int input : {1, 2})
      counts.weights += model->operands[operation.inputs[input]].type.elements() / 1e6;
  }
  return counts;
}

// The same seed is the same picture in every type.
std::vector<double> classify(const BuiltinModelSpec& spec, unsigned seed,
                             cpu::RunObserver* observer = nullptr) {
  const SharedModel model = make_builtin_model(spec).model;
  const OperandType& type = model->operands[model->inputs[0]].type;
  boost::random::mt19937 random(seed);
  std::vector<double> pixels(type.elements());
  for (double& pixel : pixels) {
    const double step = random() % 256 - 128.0;
    pixel = is_quantized(type.code) ? step + type.zero_point : step / 128;
  }
  const cpu::Tensor image = cpu::Tensor::from_numbers(type, pixels);
  return cpu::evaluate(model, {&image, 1}, {}, observer)->front().real_values();
}

double largest_gap(const std::vector<double>& a, const std::vector<double>& b) {
  double gap = 0;
  for (std::size_t at = 0; at < a.size(); ++at) gap = std::max(gap, std::abs(a[at] - b[at]));
  return gap;
}

class LivelinessCheck : public cpu::RunObserver {
 public:
  Status operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                       std::span<std::byte* const> outputs) override {
    const OperandType& type = operation.outputs[0];
    if (operation.code == OperationCode::kSoftmax) return {};
    const auto* stored = reinterpret_cast<const std::uint8_t*>(outputs[0]);
    EXPECT_LT(std::count(stored, stored + type.elements(), 0), 0.4 * type.elements())
        << describe(model, index);
    EXPECT_LT(std::count(stored, stored + type.elements(), 255), 0.01 * type.elements())
        << describe(model, index);
    return {};
  }
};

TEST(BuiltinModels, MatchThePublishedCounts) {
  const std::tuple<BuiltinModelSpec, double, double> published[] = {
      {{"mobilenet_v1"}, 569, 4.22},           {{"mobilenet_v1", 0.5, 160}, 76, 1.33},
      {{"mobilenet_v1", 0.25, 128}, 14, 0.47}, {{"mobilenet_v2"}, 300, 3.49},
      {{"mobilenet_v2", 1.4}, 582, 6.08},      {{"mobilenet_v2", 0.35, 96}, 11, 1.67}};
  for (const auto& [spec, multiply_adds, weights] : published) {
    const Counts counts = counts_of(spec);
    EXPECT_NEAR(counts.multiply_adds, multiply_adds, 1) << spec.name << " " << spec.width;
    EXPECT_NEAR(counts.weights, weights, 0.02) << spec.name << " " << spec.width;
  }
}

TEST(BuiltinModels, ActivationsNeitherDieNorSaturate) {
  LivelinessCheck check;
  for (const BuiltinModelEntry& entry : builtin_models()) {
    const auto probabilities =
        classify({std::string(entry.name), 0.5, 128, OperandCode::kTensorQuant8Asymm}, 1, &check);
    ASSERT_EQ(probabilities.size(), 1001);
    EXPECT_THAT(std::ranges::max(probabilities), testing::AllOf(testing::Gt(0.05), testing::Lt(0.95)))
        << entry.name;
  }
}

TEST(BuiltinModels, AreOneNetworkInEveryTypeAndRespondToTheirInput) {
  for (const char* name : {"mobilenet_v1", "MobileNet_V2"}) {
    const std::vector<double> in_float = classify({name, 0.5, 96}, 1);
    const double peak = std::ranges::max(in_float);
    EXPECT_EQ(in_float, classify({name, 0.5, 96}, 1));
    EXPECT_GT(largest_gap(in_float, classify({name, 0.5, 96}, 2)), 0.1 * peak) << name;
    for (const OperandCode type : {OperandCode::kTensorQuant8Asymm, OperandCode::kTensorQuant8AsymmSigned}) {
      EXPECT_LT(largest_gap(in_float, classify({name, 0.5, 96, type}, 1)), 0.25 * peak) << name;
    }
  }
}

TEST(BuiltinModels, TakeAnyWidthAndSize) {
  EXPECT_EQ(classify({"mobilenet_v1", 0.01, 1}, 1).size(), 1001);
  EXPECT_EQ(classify({"mobilenet_v2", 0.33, 45}, 1).size(), 1001);
}

TEST(BuiltinModels, ABlankOneHasTheSameOperands) {
  const auto types_of = [](const BuiltinModelSpec& spec) {
    const SharedModel model = make_builtin_model(spec).model;
    std::vector<std::string> types;
    for (const Operand& operand : model->operands) types.push_back(to_string(operand.type));
    return types;
  };
  for (const BuiltinModelEntry& entry : builtin_models()) {
    BuiltinModelSpec spec{std::string(entry.name), 0.3, 50, OperandCode::kTensorQuant8Asymm};
    const std::vector<std::string> seeded = types_of(spec);
    spec.blank = true;
    EXPECT_EQ(types_of(spec), seeded);
    EXPECT_EQ(types_of({.name = spec.name, .width = kMaxBuiltinWidth, .blank = true}).size(), seeded.size());
  }
}

TEST(BuiltinModels, RefuseWhatTheyAreNot) {
  const std::pair<BuiltinModelSpec, const char*> cases[] = {
      {{"resnet"}, "mobilenet_v1, mobilenet_v2"},
      {{"mobilenet_v1", 0}, "the width is 0"},
      {{"mobilenet_v1", 1, 100000}, "the size is 100000"},
      {{"mobilenet_v1", 1, 224, OperandCode::kTensorInt32}, "not built in as int32"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { make_builtin_model(bad.first); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(bad.second)));
  }
}

}  // namespace
}  // namespace nnemu::test
