// The custom operators that TFLite and MediaPipe provide themselves.

#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/detection.h"
#include "emulator/models/operators/image.h"
#include "emulator/models/operators/pooling.h"
#include "emulator/models/tflite/operators.h"

namespace nnemu::tflite {
namespace {

// Reads options that are a FlexBuffer map.
class OptionMap {
 public:
  explicit OptionMap(std::span<const std::byte> stored) {
    constexpr std::size_t kMaxBytes = 4096;
    if (stored.size() > kMaxBytes) source::invalid("its options take {} bytes", stored.size());
    // FlexBuffers needs aligned bytes, so they are copied. The verifier accepts a key with no terminator, so
    // the copy has an extra zero byte that ends such a key.
    bytes_.resize(stored.size() + 1);
    std::ranges::copy(stored, reinterpret_cast<std::byte*>(bytes_.data()));
    std::vector<std::uint8_t> visited;
    if (!flexbuffers::VerifyBuffer(bytes_.data(), stored.size(), &visited))
      source::invalid("its options are damaged");
    map_ = flexbuffers::GetRoot(bytes_.data(), stored.size()).AsMap();
  }

  float real(const char* key, std::optional<float> fallback = {}) const {
    const flexbuffers::Reference entry = map_[key];
    if (entry.IsNumeric() || entry.IsBool()) return entry.AsFloat();
    if (!fallback) source::invalid("its options lack a number for {}", key);
    return *fallback;
  }

  std::int32_t count(const char* key, std::optional<float> fallback = {}) const {
    constexpr float kMaxCounted = 1 << 24;
    const float number = real(key, fallback);
    const bool is_count = number >= 0 && number <= kMaxCounted;
    if (!is_count) source::invalid("its option {} is {}", key, number);
    return static_cast<std::int32_t>(number);
  }

 private:
  std::vector<std::uint8_t> bytes_;
  flexbuffers::Map map_ = flexbuffers::Map::EmptyMap();
};

source::DetectionPostProcess detection_from(const OptionMap& options) {
  return {.y_scale = options.real("y_scale"),
          .x_scale = options.real("x_scale"),
          .height_scale = options.real("h_scale"),
          .width_scale = options.real("w_scale"),
          .use_regular_nms = options.count("use_regular_nms", 0) != 0,
          .max_detections = options.count("max_detections"),
          .max_classes_per_detection = options.count("max_classes_per_detection"),
          .detections_per_class = options.count("detections_per_class", 100),
          .classes = options.count("num_classes"),
          .score_threshold = options.real("nms_score_threshold"),
          .iou_threshold = options.real("nms_iou_threshold")};
}

// MediaPipe's options are the bytes of a C struct of TFLite's, whose fields are these 32-bit integers. Its
// convolution has only the first three.
struct MediaPipeOptions {
  std::int32_t padding = 0;
  std::int32_t stride_width = 0;
  std::int32_t stride_height = 0;
  std::int32_t window_width = 0;
  std::int32_t window_height = 0;
  std::int32_t activation = 0;

  source::Window window() const {
    constexpr std::int32_t kSamePadding = 1;
    return {padding == kSamePadding ? source::Padding::kSame : source::Padding::kValid,
            {stride_height, stride_width}};
  }
};

MediaPipeOptions media_pipe_options(std::span<const std::byte> stored) {
  MediaPipeOptions options;
  std::ranges::copy(stored.first(std::min(stored.size(), sizeof(options))),
                    reinterpret_cast<std::byte*>(&options));
  return options;
}

source::TransposedConvolution transposed_convolution_from(const source::Subgraph& subgraph,
                                                          const source::Node& node,
                                                          const MediaPipeOptions& options) {
  source::TransposedConvolution convolution{options.window()};
  // Several output sizes fit "same" padding. Unless the file declares the usual one, its own is kept.
  const auto spatial_sizes = [&](const std::vector<source::TensorIndex>& list) {
    const bool is_listed = !list.empty() && subgraph.tensors.has(list[0]);
    const Dimensions shape =
        is_listed ? subgraph.tensors[list[0]].declared_shape.value_or(Dimensions{}) : Dimensions{};
    return shape.size() == 4 ? source::to_integers({shape[1], shape[2]}) : source::Integers{};
  };
  const source::Integers input = spatial_sizes(node.inputs);
  const source::Integers output = spatial_sizes(node.outputs);
  if (convolution.window.padding != source::Padding::kSame || input.empty() || output.empty())
    return convolution;
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (output[axis] != std::int64_t{input[axis]} * convolution.window.stride(axis))
      convolution.output_sizes = output;
  }
  return convolution;
}

}  // namespace

void define_custom_operator(const source::Subgraph& subgraph, source::Node& node,
                            std::span<const std::byte> options) {
  // Only MediaPipe's operators use these fields. Reading them from any other options is harmless.
  const MediaPipeOptions fields = media_pipe_options(options);
  const source::Integers size{fields.window_height, fields.window_width};
  if (node.operator_name == "TFLite_Detection_PostProcess") {
    node.op = detection_from(OptionMap(options));
  } else if (node.operator_name == "Convolution2DTransposeBias") {
    node.op = transposed_convolution_from(subgraph, node, fields);
  } else if (node.operator_name == "MaxPoolingWithArgmax2D") {
    node.op = source::MaxPoolWithPositions{fields.window(), size,
                                           static_cast<source::Activation>(fields.activation)};
  } else if (node.operator_name == "MaxUnpooling2D") {
    node.op = source::MaxUnpool{fields.window(), size};
  } else if (node.operator_name == "Resampler") {
    node.op = source::Resample{};
  }
}

}  // namespace nnemu::tflite
