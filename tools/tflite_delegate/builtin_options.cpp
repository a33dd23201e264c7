#include "tools/tflite_delegate/builtin_options.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <unordered_map>

namespace nnemu::tflite {
namespace {

// Reads the fields of a C struct in order. It reads no further than it is asked to, which matters because an
// older TFLite allocates a shorter struct.
class Fields {
 public:
  Fields(const void* stored, std::int32_t version)
      : stored_(static_cast<const std::byte*>(stored)), version_(version) {}

  // Returns the operator's version, which says whether a field that was added later is present.
  std::int32_t version() const { return version_; }

  template <class T>
  T next() {
    offset_ = (offset_ + alignof(T) - 1) / alignof(T) * alignof(T);
    T value;
    std::memcpy(&value, stored_ + offset_, sizeof(T));
    offset_ += sizeof(T);
    return value;
  }
  std::int32_t integer() { return next<std::int32_t>(); }
  float real() { return next<float>(); }
  bool flag() { return next<std::uint8_t>() != 0; }
  source::Activation activation() { return static_cast<source::Activation>(integer()); }
  source::Padding padding() { return integer() == 1 ? source::Padding::kSame : source::Padding::kValid; }

  // The structs list sizes as width, height and perhaps depth, which is the reverse of the order of the axes.
  source::Integers per_axis(std::size_t axes) {
    source::Integers values(axes);
    for (std::size_t axis = axes; axis > 0; --axis) values[axis - 1] = integer();
    return values;
  }

  // Reads an array of eight integers, followed by the number of them that are used.
  source::Integers short_list() {
    const auto values = next<std::array<std::int32_t, 8>>();
    return {values.begin(), values.begin() + std::clamp(integer(), 0, 8)};
  }

 private:
  const std::byte* stored_;
  std::int32_t version_;
  std::size_t offset_ = 0;
};

using Decode = void (*)(Fields&, OperatorOptions&);

void read_padding_and_strides(Fields& fields, OperatorOptions& options, std::size_t axes = 2) {
  options.window.padding = fields.padding();
  options.window.strides = fields.per_axis(axes);
}

void read_conv(Fields& fields, OperatorOptions& options) {
  read_padding_and_strides(fields, options);
  options.activation = fields.activation();
  options.window.dilations = fields.per_axis(2);
}

void read_depthwise_conv(Fields& fields, OperatorOptions& options) {
  read_padding_and_strides(fields, options);
  fields.integer();  // The depth multiplier follows from the shapes.
  options.activation = fields.activation();
  options.window.dilations = fields.per_axis(2);
}

void read_conv_3d(Fields& fields, OperatorOptions& options) {
  read_padding_and_strides(fields, options, 3);
  options.window.dilations = fields.per_axis(3);
  options.activation = fields.activation();
}

void read_transpose_conv(Fields& fields, OperatorOptions& options) {
  read_padding_and_strides(fields, options);
  if (fields.version() >= 4) options.activation = fields.activation();
}

void read_pool(Fields& fields, OperatorOptions& options) {
  read_padding_and_strides(fields, options);
  options.window_size = fields.per_axis(2);
  options.activation = fields.activation();
}

void read_fully_connected(Fields& fields, OperatorOptions& options) {
  options.activation = fields.activation();
  options.mode = fields.integer();
  options.keep_dimensions = fields.flag();
}

void read_batch_matmul(Fields& fields, OperatorOptions& options) {
  options.transpose_a = fields.flag();
  options.transpose_b = fields.flag();
}

void read_local_response(Fields& fields, OperatorOptions& options) {
  options.size = fields.integer();
  options.bias = fields.real();
  options.alpha = fields.real();
  options.beta = fields.real();
}

void read_svdf(Fields& fields, OperatorOptions& options) {
  options.size = fields.integer();
  options.activation = fields.activation();
}

void read_sequence_rnn(Fields& fields, OperatorOptions& options) {
  options.time_major = fields.flag();
  options.activation = fields.activation();
}

void read_bidirectional_rnn(Fields& fields, OperatorOptions& options) {
  read_sequence_rnn(fields, options);
  options.merge_outputs = fields.flag();
}

void read_lstm_cell(Fields& fields, OperatorOptions& options) {
  options.activation = fields.activation();
  options.cell_clip = fields.real();
  options.projection_clip = fields.real();
}

void read_lstm(Fields& fields, OperatorOptions& options) {
  read_lstm_cell(fields, options);
  options.mode = fields.integer();
}

void read_sequence_lstm(Fields& fields, OperatorOptions& options) {
  read_lstm_cell(fields, options);
  options.time_major = fields.flag();
}

void read_bidirectional_lstm(Fields& fields, OperatorOptions& options) {
  read_lstm_cell(fields, options);
  options.merge_outputs = fields.flag();
  options.time_major = fields.flag();
}

void read_resize(Fields& fields, OperatorOptions& options) {
  options.align_corners = fields.flag();
  options.half_pixel_centers = fields.flag();
}

void read_concatenation(Fields& fields, OperatorOptions& options) {
  options.axis = fields.integer();
  options.activation = fields.activation();
}

void read_two_axes(Fields& fields, OperatorOptions& options) {
  options.axis = fields.integer();
  options.batch_axis = fields.integer();
}

void read_count_and_axis(Fields& fields, OperatorOptions& options) {
  fields.integer();  // The count follows from the node's inputs or outputs.
  options.axis = fields.integer();
}

void read_strided_slice(Fields& fields, OperatorOptions& options) {
  options.begin_mask = fields.integer();
  options.end_mask = fields.integer();
  options.ellipsis_mask = fields.integer();
  options.new_axis_mask = fields.integer();
  options.shrink_axis_mask = fields.integer();
  if (fields.version() >= 8) options.ends_are_offsets = fields.flag();
}

void read_fake_quant(Fields& fields, OperatorOptions& options) {
  options.min = fields.real();
  options.max = fields.real();
  options.size = fields.integer();
  options.narrow_range = fields.flag();
}

void read_cumsum(Fields& fields, OperatorOptions& options) {
  options.exclusive = fields.flag();
  options.reverse = fields.flag();
}

void read_bucketize(Fields& fields, OperatorOptions& options) {
  const std::int32_t count = fields.integer();
  const auto* boundaries = fields.next<const float*>();
  options.boundaries.assign(boundaries, boundaries + count);
}

// The struct has an "unknown" mode before those of the file.
void read_mirror_pad(Fields& fields, OperatorOptions& options) { options.mode = fields.integer() - 1; }

void read_activation(Fields& fields, OperatorOptions& options) { options.activation = fields.activation(); }
void read_keep_dims(Fields& fields, OperatorOptions& options) { options.keep_dimensions = fields.flag(); }
void read_list(Fields& fields, OperatorOptions& options) { options.list = fields.short_list(); }
void read_block_size(Fields& fields, OperatorOptions& options) { options.size = fields.integer(); }
void read_mode(Fields& fields, OperatorOptions& options) { options.mode = fields.integer(); }
void read_axis(Fields& fields, OperatorOptions& options) { options.axis = fields.integer(); }
void read_alpha(Fields& fields, OperatorOptions& options) { options.alpha = fields.real(); }
void read_beta(Fields& fields, OperatorOptions& options) { options.beta = fields.real(); }
void read_gelu(Fields& fields, OperatorOptions& options) { options.approximate = fields.flag(); }

// These operators' options only repeat what their tensors say, or do not affect the values.
void read_nothing(Fields& /*fields*/, OperatorOptions& /*options*/) {}

const std::unordered_map<std::string_view, Decode>& decoders() {
  static const std::unordered_map<std::string_view, Decode> kDecoders = {
      {"ADD", read_activation},
      {"ARG_MAX", read_nothing},
      {"ARG_MIN", read_nothing},
      {"AVERAGE_POOL_2D", read_pool},
      {"BATCH_MATMUL", read_batch_matmul},
      {"BIDIRECTIONAL_SEQUENCE_LSTM", read_bidirectional_lstm},
      {"BIDIRECTIONAL_SEQUENCE_RNN", read_bidirectional_rnn},
      {"BUCKETIZE", read_bucketize},
      {"CAST", read_nothing},
      {"CONCATENATION", read_concatenation},
      {"CONV_2D", read_conv},
      {"CONV_3D", read_conv_3d},
      {"CONV_3D_TRANSPOSE", read_conv_3d},
      {"CUMSUM", read_cumsum},
      {"DEPTHWISE_CONV_2D", read_depthwise_conv},
      {"DEPTH_TO_SPACE", read_block_size},
      {"DIV", read_activation},
      {"EMBEDDING_LOOKUP_SPARSE", read_mode},
      {"FAKE_QUANT", read_fake_quant},
      {"FULLY_CONNECTED", read_fully_connected},
      {"GATHER", read_two_axes},
      {"GELU", read_gelu},
      {"L2_NORMALIZATION", read_activation},
      {"L2_POOL_2D", read_pool},
      {"LEAKY_RELU", read_alpha},
      {"LOCAL_RESPONSE_NORMALIZATION", read_local_response},
      {"LSH_PROJECTION", read_mode},
      {"LSTM", read_lstm},
      {"MAX_POOL_2D", read_pool},
      {"MEAN", read_keep_dims},
      {"MIRROR_PAD", read_mirror_pad},
      {"MUL", read_activation},
      {"ONE_HOT", read_axis},
      {"PACK", read_count_and_axis},
      {"REDUCE_ALL", read_keep_dims},
      {"REDUCE_ANY", read_keep_dims},
      {"REDUCE_MAX", read_keep_dims},
      {"REDUCE_MIN", read_keep_dims},
      {"REDUCE_PROD", read_keep_dims},
      {"REDUCE_WINDOW", read_mode},
      {"RESHAPE", read_list},
      {"RESIZE_BILINEAR", read_resize},
      {"RESIZE_NEAREST_NEIGHBOR", read_resize},
      {"REVERSE_SEQUENCE", read_two_axes},
      {"RNN", read_activation},
      {"SHAPE", read_nothing},
      {"SOFTMAX", read_beta},
      {"SPACE_TO_DEPTH", read_block_size},
      {"SPARSE_TO_DENSE", read_nothing},
      {"SPLIT", read_nothing},
      {"SPLIT_V", read_nothing},
      {"SQUEEZE", read_list},
      {"STRIDED_SLICE", read_strided_slice},
      {"SUB", read_activation},
      {"SUM", read_keep_dims},
      {"SVDF", read_svdf},
      {"TRANSPOSE_CONV", read_transpose_conv},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", read_sequence_lstm},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", read_sequence_rnn},
      {"UNIQUE", read_nothing},
      {"UNPACK", read_count_and_axis},
  };
  return kDecoders;
}

}  // namespace

std::optional<OperatorOptions> read_live_options(std::string_view operator_name, std::int32_t version,
                                                 const void* stored) {
  OperatorOptions options;
  if (stored == nullptr) return options;
  const auto decoder = decoders().find(operator_name);
  if (decoder == decoders().end()) return std::nullopt;
  Fields fields(stored, version);
  decoder->second(fields, options);
  return options;
}

}  // namespace nnemu::tflite
