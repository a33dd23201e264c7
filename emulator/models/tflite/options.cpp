#include "emulator/models/tflite/options.h"

#include <algorithm>
#include <limits>
#include <type_traits>

#include "emulator/models/graph/budget.h"

// Fields that have the same name in schema.fbs have the same meaning, whichever table they are in. So each
// function below copies those of its fields that the table has.
namespace nnemu::tflite {
namespace {

void check_list_length(std::size_t length) {
  if (length > source::kMaxListLength)
    source::too_large("an option lists {} numbers; the limit is {}", length, source::kMaxListLength);
}

template <class T>
std::vector<T> list_of(const flatbuffers::Vector<T>* stored) {
  check_list_length(size_of(stored));
  return {span_of(stored).begin(), span_of(stored).end()};
}

// The upper limit leaves room for the 1 that is added to the gaps of STABLEHLO_PAD.
std::int32_t narrow_option(std::int64_t value) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(value, Limits::min(), Limits::max() - 1));
}

source::Integers list_of(const flatbuffers::Vector<std::int64_t>* stored) {
  if (size_of(stored) > 2 * source::kMaxRank)
    source::too_large("an option lists {} axes or sizes", size_of(stored));
  source::Integers values(size_of(stored));
  std::ranges::transform(copy_of(stored), values.begin(), narrow_option);
  return values;
}

void add_subgraph(OperatorOptions& options, std::int32_t index) {
  options.subgraphs.push_back(static_cast<source::SubgraphIndex>(index));
}

template <class Table>
void read_window(const Table& table, OperatorOptions& options) {
  source::Window& window = options.window;
  if constexpr (requires { table.padding(); }) {
    window.padding = table.padding() == fb::Padding::SAME ? source::Padding::kSame : source::Padding::kValid;
    window.strides = {table.stride_h(), table.stride_w()};
  }
  if constexpr (requires { table.dilation_h(); }) window.dilations = {table.dilation_h(), table.dilation_w()};
  if constexpr (requires { table.window_h(); }) options.window_size = {table.window_h(), table.window_w()};
  if constexpr (requires { table.stride_d(); }) {
    window.strides.insert(window.strides.begin(), table.stride_d());
    window.dilations.insert(window.dilations.begin(), table.dilation_d());
  }
}

template <class Table>
void read_numbers(const Table& table, OperatorOptions& options) {
  if constexpr (requires { table.activation(); })
    options.activation = static_cast<source::Activation>(table.activation());
  if constexpr (requires { table.axis(); }) options.axis = table.axis();
  if constexpr (requires { table.sequence_axis(); }) options.axis = table.sequence_axis();
  if constexpr (requires { table.batch_axis(); }) options.batch_axis = table.batch_axis();
  if constexpr (requires { table.batch_dims(); }) options.batch_axis = table.batch_dims();
  if constexpr (requires { table.block_size(); }) options.size = table.block_size();
  if constexpr (requires { table.rank(); }) options.size = table.rank();
  if constexpr (requires { table.radius(); }) options.size = table.radius();
  if constexpr (requires { table.bits(); }) options.size = table.bits();
  if constexpr (requires { table.mode(); }) options.mode = static_cast<std::uint8_t>(table.mode());
  if constexpr (requires { table.kind(); }) options.mode = static_cast<std::uint8_t>(table.kind());
  if constexpr (requires { table.weights_format(); })
    options.mode = static_cast<std::uint8_t>(table.weights_format());
  if constexpr (requires { table.basic_kernel(); }) options.mode = table.basic_kernel() ? 1 : 0;
  if constexpr (requires { table.combiner(); }) options.mode = static_cast<std::uint8_t>(table.combiner());
  if constexpr (requires { table.algorithm(); }) options.mode = static_cast<std::uint8_t>(table.algorithm());
  if constexpr (requires { table.function(); }) options.mode = table.function();
  if constexpr (requires { table.seed(); }) options.seeds = {table.seed(), table.second_seed()};
  if constexpr (requires { table.alpha(); }) options.alpha = table.alpha();
  if constexpr (requires { table.beta(); }) options.beta = table.beta();
  if constexpr (requires { table.bias(); }) options.bias = table.bias();
  if constexpr (requires { table.min(); }) options.min = table.min();
  if constexpr (requires { table.max(); }) options.max = table.max();
  if constexpr (requires { table.cell_clip(); }) options.cell_clip = table.cell_clip();
  if constexpr (requires { table.proj_clip(); }) options.projection_clip = table.proj_clip();
  if constexpr (requires { table.new_shape(); }) options.list = list_of(table.new_shape());
  if constexpr (requires { table.axes(); }) options.list = list_of(table.axes());
  if constexpr (requires { table.boundaries(); }) options.boundaries = list_of(table.boundaries());
}

template <class Table>
void read_flags(const Table& table, OperatorOptions& options) {
  if constexpr (requires { table.keep_dims(); }) options.keep_dimensions = table.keep_dims();
  if constexpr (requires { table.keep_num_dims(); }) options.keep_dimensions = table.keep_num_dims();
  if constexpr (requires { table.adj_x(); }) options.transpose_a = table.adj_x();
  if constexpr (requires { table.adj_y(); }) options.transpose_b = table.adj_y();
  if constexpr (requires { table.align_corners(); }) options.align_corners = table.align_corners();
  if constexpr (requires { table.half_pixel_centers(); })
    options.half_pixel_centers = table.half_pixel_centers();
  if constexpr (requires { table.approximate(); }) options.approximate = table.approximate();
  if constexpr (requires { table.exclusive(); }) options.exclusive = table.exclusive();
  if constexpr (requires { table.reverse(); }) options.reverse = table.reverse();
  if constexpr (requires { table.narrow_range(); }) options.narrow_range = table.narrow_range();
  if constexpr (requires { table.time_major(); }) options.time_major = table.time_major();
  if constexpr (requires { table.merge_outputs(); }) options.merge_outputs = table.merge_outputs();
  if constexpr (std::is_same_v<Table, fb::StridedSliceOptions>) {
    options.begin_mask = table.begin_mask();
    options.end_mask = table.end_mask();
    options.ellipsis_mask = table.ellipsis_mask();
    options.new_axis_mask = table.new_axis_mask();
    options.shrink_axis_mask = table.shrink_axis_mask();
    options.ends_are_offsets = table.offset();
  }
}

template <class Table>
void read_references(const Table& table, OperatorOptions& options) {
  if constexpr (requires { table.then_subgraph(); }) add_subgraph(options, table.then_subgraph());
  if constexpr (requires { table.else_subgraph(); }) add_subgraph(options, table.else_subgraph());
  if constexpr (requires { table.condition_subgraph(); }) add_subgraph(options, table.condition_subgraph());
  if constexpr (requires { table.body_subgraph(); }) add_subgraph(options, table.body_subgraph());
  if constexpr (requires { table.subgraph(); }) add_subgraph(options, table.subgraph());
  if constexpr (requires { table.name(); }) options.name = text_of(table.name());
  if constexpr (requires { table.shared_name(); }) options.name = text_of(table.shared_name());
  if constexpr (requires { table.container(); }) options.container = text_of(table.container());
  if constexpr (requires { table.subgraphs(); }) {
    for (const std::int32_t index : list_of(table.subgraphs())) add_subgraph(options, index);
  }
}

template <class Table>
void read_stablehlo_fields(const Table& table, OperatorOptions& options) {
  if constexpr (requires { table.window_axes(); }) options.window_axes = list_of(table.window_axes());
  if constexpr (requires { table.collapsed_axes(); })
    options.collapsed_axes = list_of(table.collapsed_axes());
  if constexpr (requires { table.index_axes(); }) options.index_axes = list_of(table.index_axes());
  if constexpr (requires { table.index_vector_axis(); })
    options.axis = narrow_option(table.index_vector_axis());
  if constexpr (requires { table.window(); }) options.window_size = list_of(table.window());
  if constexpr (requires { table.strides(); }) options.window.strides = list_of(table.strides());
  if constexpr (requires { table.dilations(); }) options.window.dilations = list_of(table.dilations());
  if constexpr (requires { table.input_dilations(); })
    options.input_dilations = list_of(table.input_dilations());
  if constexpr (requires { table.paddings(); }) options.paddings = list_of(table.paddings());
  if constexpr (std::is_same_v<Table, fb::StablehloPadOptions>) {
    const source::Integers before = list_of(table.before());
    const source::Integers after = list_of(table.after());
    for (std::size_t axis = 0; axis < std::min(before.size(), after.size()); ++axis) {
      options.paddings.insert(options.paddings.end(), {before[axis], after[axis]});
    }
    for (const std::int32_t gap : list_of(table.between())) options.input_dilations.push_back(gap + 1);
  }
}

template <class Table>
void read_table(const void* stored, OperatorOptions& options) {
  if (stored == nullptr) return;
  const Table& table = *static_cast<const Table*>(stored);
  read_window(table, options);
  read_numbers(table, options);
  read_flags(table, options);
  read_references(table, options);
  read_stablehlo_fields(table, options);
}

// The schema has two unions of option tables. These two functions read whichever of `Tables` the operator has
// in the first union or in the second.
template <class... Tables>
void read_first_union(const fb::Operator& op, OperatorOptions& options) {
  (read_table<Tables>(op.options_type() == fb::OptionsTraits<Tables>::enum_value ? op.options() : nullptr,
                      options),
   ...);
}

template <class... Tables>
void read_second_union(const fb::Operator& op, OperatorOptions& options) {
  (read_table<Tables>(
       op.more_options_type() == fb::MoreOptionsTraits<Tables>::enum_value ? op.more_options() : nullptr,
       options),
   ...);
}

}  // namespace

OperatorOptions read_options(const File& file, const fb::Operator& op) {
  OperatorOptions options{.custom = file.custom_options(op)};
  read_first_union<
      fb::Conv2DOptions, fb::DepthwiseConv2DOptions, fb::TransposeConvOptions, fb::Pool2DOptions,
      fb::Conv3DOptions, fb::FullyConnectedOptions, fb::BatchMatMulOptions, fb::AddOptions, fb::SubOptions,
      fb::MulOptions, fb::DivOptions, fb::L2NormOptions, fb::SoftmaxOptions, fb::LeakyReluOptions,
      fb::GeluOptions, fb::LocalResponseOptions, fb::ConcatenationOptions, fb::ReshapeOptions,
      fb::SqueezeOptions, fb::ResizeBilinearOptions, fb::ResizeNearestOptions, fb::SpaceToDepthOptions,
      fb::DepthToSpaceOptions, fb::GatherOptions, fb::ReducerOptions, fb::StridedSliceOptions,
      fb::PackOptions, fb::UnpackOptions, fb::MirrorPadOptions, fb::LshProjectionOptions, fb::OneHotOptions,
      fb::CumsumOptions, fb::FakeQuantOptions, fb::ReverseSequenceOptions, fb::BucketizeOptions,
      fb::RandomOptions, fb::SparseLookupOptions, fb::RnnOptions, fb::SvdfOptions, fb::SequenceRnnOptions,
      fb::BidirectionalRnnOptions, fb::LstmOptions, fb::SequenceLstmOptions, fb::BidirectionalLstmOptions,
      fb::IfOptions, fb::WhileOptions, fb::CallOnceOptions, fb::VarHandleOptions>(op, options);
  read_second_union<fb::StablehloScatterOptions, fb::StablehloGatherOptions, fb::StablehloPadOptions,
                    fb::StablehloReduceWindowOptions, fb::CompositeOptions, fb::CaseOptions,
                    fb::RandomBitsOptions, fb::ReduceWindowOptions>(op, options);
  return options;
}

}  // namespace nnemu::tflite
