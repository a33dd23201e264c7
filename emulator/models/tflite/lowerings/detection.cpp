// The custom operator that ends single-shot detectors.

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

// A custom operator's options, which are a FlexBuffer map.
class CustomOptions {
 public:
  explicit CustomOptions(std::span<const std::byte> stored) {
    constexpr std::size_t kMaxBytes = 4096;
    if (stored.size() > kMaxBytes) malformed("its options take {} bytes", stored.size());
    // The copy is aligned, and the zeros after it end a key that the verifier lets run on.
    bytes_.resize(stored.size() + 1);
    std::ranges::copy(stored, reinterpret_cast<std::byte*>(bytes_.data()));
    std::vector<std::uint8_t> visited;
    if (!flexbuffers::VerifyBuffer(bytes_.data(), stored.size(), &visited))
      malformed("its options are damaged");
    map_ = flexbuffers::GetRoot(bytes_.data(), stored.size()).AsMap();
  }

  float real(const char* key, std::optional<float> fallback = {}) const {
    const flexbuffers::Reference entry = map_[key];
    if (entry.IsNumeric() || entry.IsBool()) return entry.AsFloat();
    if (!fallback) malformed("its options lack a number for {}", key);
    return *fallback;
  }

  std::int32_t count(const char* key, std::optional<float> fallback = {}) const {
    constexpr float kMaxCounted = 1 << 24;
    const float number = real(key, fallback);
    const bool is_count = number >= 0 && number <= kMaxCounted;
    if (!is_count) malformed("its option {} is {}", key, number);
    return static_cast<std::int32_t>(number);
  }

 private:
  std::vector<std::uint8_t> bytes_;
  flexbuffers::Map map_ = flexbuffers::Map::EmptyMap();
};

void lower_detection(const Node& node, Emitter& graph) {
  const CustomOptions options(node.scope().file().custom_options(node.stored()));
  const bool is_regular = options.count("use_regular_nms", 0) != 0;
  const std::int32_t detections = options.count("max_detections");
  const std::int32_t classes_each = options.count("max_classes_per_detection");
  const std::int32_t classes = options.count("num_classes");

  Value scores = real(graph, node.input(1).of_rank(3));
  // NNAPI always skips class 0 as the background.
  if (std::cmp_equal(scores.dimension(2), classes)) scores = pad(graph, scores, {0, 0, 0, 0, 1, 0});
  if (std::cmp_not_equal(scores.dimension(2), classes + 1)) {
    malformed("it has {} classes, but scores of shape {}", classes, to_string(scores.shape()));
  }
  if (!is_regular && classes_each > classes)
    no_lowering("it reports more classes for each box than there are");
  const Value deltas = real(graph, node.input(0));
  // TFLite keeps a score or an overlap that equals its threshold, and NNAPI does not.
  constexpr float kFar = std::numeric_limits<float>::max();
  const float least_score = std::max(0.0F, std::nextafter(options.real("nms_score_threshold"), -kFar));
  const float max_overlap = std::nextafter(options.real("nms_iou_threshold"), kFar);
  const Values found = graph.emit_many(
      OperationCode::kDetectionPostprocessing,
      {scores, deltas, real(graph, node.input(2)), options.real("y_scale"), options.real("x_scale"),
       options.real("h_scale"), options.real("w_scale"), is_regular, detections, classes_each,
       options.count("detections_per_class", 100), least_score, max_overlap, false},
      {{kF32}, {kF32}, {kI32}, {kI32}});

  const auto unused =
      static_cast<std::int32_t>(to_size(std::int64_t{detections} * classes_each - found[0].dimension(1)));
  node.set(pad(graph, found[1], {0, 0, 0, unused, 0, 0}), 0);
  node.set(pad(graph, cast(graph, found[2], {kF32}), {0, 0, 0, unused}), 1);
  node.set(pad(graph, found[0], {0, 0, 0, unused}), 2);
  // NNAPI counts entries where TFLite counts boxes.
  const Value count = cast(graph, found[3], {kF32});
  node.set(is_regular || classes_each == 1 ? count : binary(graph, OperationCode::kDiv, count, classes_each),
           3);
}

}  // namespace

Lowerings detection_lowerings() {
  return {
      {.code = fb::Code::CUSTOM, .lower = lower_detection, .custom_name = "TFLite_Detection_PostProcess"}};
}

}  // namespace nnemu::tflite
