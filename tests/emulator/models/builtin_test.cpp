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
  for (const char* name : {"mobilenet_v1", "mobilenet_v2"}) {
    const auto probabilities = classify({name, 0.5, 128, OperandCode::kTensorQuant8Asymm}, 1, &check);
    ASSERT_EQ(probabilities.size(), 1001);
    EXPECT_THAT(std::ranges::max(probabilities), testing::AllOf(testing::Gt(0.05), testing::Lt(0.95)))
        << name;
  }
  for (const char* name : {"face_detector", "face_landmarks", "segmenter", "keyword_spotter"})
    classify({name, 0.5, 64, OperandCode::kTensorQuant8Asymm}, 1, &check);
}

TEST(BuiltinModels, ThoseOfAnAppHaveTheirDocumentedShapesAndWork) {
  const std::tuple<const char*, Dimensions, Dimensions, double> documented[] = {
      {"face_detector", {1, 128, 128, 3}, {1, 16, 16, 2}, 47},
      {"face_landmarks", {1, 192, 192, 3}, {1, 1, 1, 1404}, 35},
      {"segmenter", {1, 256, 256, 3}, {1, 256, 256, 1}, 226},
      {"keyword_spotter", {1, 49, 10, 1}, {1, 12}, 2.5}};
  for (const auto& [name, input, output, multiply_adds] : documented) {
    const SharedModel model = make_builtin_model({name}).model;
    EXPECT_EQ(model->operands[model->inputs[0]].type.dimensions, input) << name;
    EXPECT_EQ(model->operands[model->outputs[0]].type.dimensions, output) << name;
    EXPECT_NEAR(counts_of({name}).multiply_adds, multiply_adds, 0.02 * multiply_adds) << name;
  }
}

// Decoding the last token of a prompt, with the cache of the tokens before it, must give the prompt's logits.
TEST(BuiltinModels, ChatDecodesWhatItWouldPrefill) {
  const auto build = [](const char* signature, std::uint32_t tokens) {
    return make_builtin_model({.name = "chat", .width = 0.25, .size = tokens, .signature = signature}).model;
  };
  constexpr std::uint32_t kChannels = 128;
  const auto embeddings = [](std::uint32_t first, std::uint32_t count) {
    std::vector<double> values;
    for (std::uint32_t at = first * kChannels; at < (first + count) * kChannels; ++at)
      values.push_back(std::sin(at * at));
    return cpu::Tensor::from_numbers({OperandCode::kTensorFloat32, {count, kChannels}}, values);
  };
  const std::vector<double> whole =
      cpu::evaluate(build("prefill", 4), std::vector{embeddings(0, 4)})->front().real_values();
  std::vector<cpu::Tensor> tensors = *cpu::evaluate(build("prefill", 3), std::vector{embeddings(0, 3)});
  EXPECT_GT(largest_gap(tensors.front().real_values(), whole), 0.5);
  tensors.front() = embeddings(3, 1);
  EXPECT_LT(largest_gap(cpu::evaluate(build("decode", 3), tensors)->front().real_values(), whole), 1e-4);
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
    BuiltinModelSpec spec{std::string(entry.name), 0.3, 50};
    if (!entry.is_float_only) spec.type = OperandCode::kTensorQuant8Asymm;
    if (!entry.signatures.empty()) spec.signature = entry.signatures.front();
    const std::vector<std::string> seeded = types_of(spec);
    spec.blank = true;
    EXPECT_EQ(types_of(spec), seeded);
    spec.width = kMaxBuiltinWidth;
    spec.size = kMaxBuiltinSize;
    spec.type = OperandCode::kTensorFloat32;
    EXPECT_FALSE(types_of(spec).empty());
    spec.width = 0.01;
    spec.size = 1;
    EXPECT_FALSE(types_of(spec).empty());
  }
}

TEST(BuiltinModels, RefuseWhatTheyAreNot) {
  const std::pair<BuiltinModelSpec, const char*> cases[] = {
      {{"resnet"}, "mobilenet_v1, mobilenet_v2"},
      {{"chat"}, "prefill, decode"},
      {{.name = "segmenter", .signature = "decode"}, "no signatures"},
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
