#include "cpu_ref/gemm/layer.h"

#include <algorithm>
#include <utility>

#include "cpu_ref/buffer.h"
#include "cpu_ref/gemm/packing.h"
#include "cpu_ref/gemm/staging.h"
#include "cpu_ref/math/multiplier.h"

namespace nnemu::cpu {
namespace {

Arithmetic arithmetic_of(const Layer::Operands& operands) {
  if (operands.input.code == OperandCode::kTensorInt32) return Arithmetic::kInt32;
  if (operands.input.code != OperandCode::kTensorFloat32) return Arithmetic::kPairs;
  return operands.accumulation == Precision::kFloat16 ? Arithmetic::kFloat16 : Arithmetic::kFloat32;
}

// True of weights given anew for each run, as row-major matrices of words with a row for each column.
bool has_raw_rows(const Product& product, const OperandView& weights) {
  const std::size_t depth = product.depth.size;
  return weights.constant == nullptr && weights.type->element_bytes() == kWordBytes &&
         product.vertical.window.taps * product.horizontal.window.taps == 1 &&
         product.depth.weight_step == 1 && std::cmp_equal(product.columns.weight_step, depth) &&
         product.matrices.first == 0 &&
         (product.matrices.count == 1 || product.matrices.step == depth * product.columns.size);
}

TileShape shape_of(const Product& product, const Staging& staging, const OperandView& weights) {
  const std::size_t plane_pixels = product.vertical.outputs * product.horizontal.outputs;
  return {.depthwise = product.is_depthwise(),
          .pixels = plane_pixels * product.planes.count() / product.matrices.count,
          .columns = product.columns.size,
          .run_bytes = staging.run_bytes(),
          .has_raw_rows = has_raw_rows(product, weights)};
}

// One product, with the ways to bring its input and its weights to the tiles.
struct Pass {
  Pass(const Product& described, const Layer::Operands& operands)
      : product(described),
        staging(product, operands.input),
        loop(choose_tile_loop(arithmetic_of(operands), shape_of(product, staging, operands.weights))),
        packing(product, *operands.weights.type, staging.run_length(), loop.lanes),
        reads_raw_weights(loop.lanes == 1 && has_raw_rows(product, operands.weights)) {}

  Product product;
  Staging staging;
  TileLoop loop;
  Packing packing;
  bool reads_raw_weights;
  std::size_t packed_offset = 0;  // Among the constant weights of all passes.
};

// The weights of all passes are one form of the constant, because finding a form takes a search.
std::shared_ptr<const Buffer> pack_once(const OperandView& weights, std::span<Pass> passes) {
  std::string key;
  std::size_t bytes = 0;
  for (Pass& pass : passes) {
    key += pass.packing.key();
    pass.packed_offset = bytes;
    bytes += aligned_size(pass.packing.bytes());
  }
  return weights.constant->derived<Buffer>(key, [&] {
    Buffer buffer;
    std::byte* packed = buffer.reserve(bytes);
    for (const Pass& pass : passes) pass.packing.pack(weights.data, packed + pass.packed_offset);
    return buffer;
  });
}

}  // namespace

class Layer::State {
 public:
  State(const std::vector<Product>& products, const Operands& operands)
      : element_bytes_(operands.input.element_bytes()), range_(activation_range(operands.activation)) {
    std::size_t channels = 0;
    const bool is_constant = operands.weights.constant != nullptr;
    passes_.reserve(products.size());
    for (const Product& product : products) {
      channels = std::max(channels, product.planes.last().channel + product.columns.size);
      const Pass& pass = passes_.emplace_back(product, operands);
      staging_bytes_ = std::max(staging_bytes_, pass.staging.buffer_bytes());
      if (!is_constant && !pass.reads_raw_weights)
        packing_bytes_ = std::max(packing_bytes_, pass.packing.bytes());
    }
    if (is_constant) packed_ = pack_once(operands.weights, passes_);
    if (arithmetic_of(operands) == Arithmetic::kPairs) plan_requantization(operands, channels);
  }

  void run(const Buffers& buffers, Scratch& scratch) const {
    std::byte* const staged = staging_bytes_ > 0 ? scratch.take<std::byte>(staging_bytes_) : nullptr;
    std::byte* const packed = packing_bytes_ > 0 ? scratch.take<std::byte>(packing_bytes_) : nullptr;
    for (const Pass& pass : passes_) {
      const std::byte* weights =
          weights_for_tiles(pass, static_cast<const std::byte*>(buffers.weights), packed);
      const Planes& planes = pass.product.planes;
      for (std::size_t i = 0; i < planes.outer.count; ++i) {
        for (std::size_t j = 0; j < planes.inner.count; ++j)
          multiply(pass, planes.at(i, j), buffers, weights, staged);
      }
    }
  }

 private:
  const std::byte* weights_for_tiles(const Pass& pass, const std::byte* given, std::byte* buffer) const {
    if (packed_) return packed_->data() + pass.packed_offset;
    if (pass.reads_raw_weights) return given;
    pass.packing.pack(given, buffer);
    return buffer;
  }

  void plan_requantization(const Operands& operands, std::size_t channels) {
    const OperandType& weights = *operands.weights.type;
    for (std::size_t channel = 0; channel < channels; ++channel) {
      const float scale = weights.channels ? weights.channels->scales[channel] : weights.scale;
      const Multiplier multiplier =
          Multiplier::of_product(operands.input.scale, scale, operands.output.scale);
      fractions_.push_back(multiplier.fraction);
      exponents_.push_back(multiplier.exponent);
    }
    requantization_ = {.rounding = operands.rounding,
                       .zero_point = operands.output.zero_point,
                       .range = activation_range(operands.activation, operands.output),
                       .is_signed = operands.output.code == OperandCode::kTensorQuant8AsymmSigned};
  }

  void multiply(const Pass& pass, const Plane& plane, const Buffers& buffers, const std::byte* weights,
                std::byte* staged) const {
    const Product& product = pass.product;
    const auto* input = static_cast<const std::byte*>(buffers.input) + plane.input * element_bytes_;
    const auto* bias = static_cast<const std::byte*>(buffers.bias);
    Multiplication job{
        .width = static_cast<std::size_t>(product.horizontal.outputs),
        .output = {.first = static_cast<std::byte*>(buffers.output) + plane.output * element_bytes_,
                   .pixel_step = product.horizontal.output_step * element_bytes_,
                   .line_step = product.vertical.output_step * element_bytes_},
        .runs = pass.staging.runs(),
        .run_bytes = pass.staging.run_bytes(),
        .columns = product.columns.size,
        .weights = weights + plane.matrix * pass.packing.matrix_bytes(),
        .bias = bias ? bias + plane.channel * kWordBytes : nullptr,
        .range = range_,
        .requantization = requantization_};
    if (!fractions_.empty()) {
      job.requantization.fractions = &fractions_[plane.channel];
      job.requantization.exponents = &exponents_[plane.channel];
    }
    const auto lines = static_cast<std::size_t>(product.vertical.outputs);
    for (std::size_t line = 0; line < lines; line += job.lines) {
      job.output.first += job.lines * job.output.line_step;
      job.lines = std::min(pass.staging.band_lines(), lines - line);
      job.input = pass.staging.present(input, line, job.lines, staged);
      pass.loop.multiply(job);
    }
  }

  std::vector<Pass> passes_;
  std::shared_ptr<const Buffer> packed_;  // Null unless the weights are constant.
  std::size_t element_bytes_;
  std::size_t staging_bytes_ = 0;
  std::size_t packing_bytes_ = 0;
  Range<float> range_;
  Requantization requantization_;
  std::vector<std::int32_t> fractions_;
  std::vector<std::int32_t> exponents_;
};

Layer::Layer(std::vector<Product> products, const Operands& operands) {
  std::erase_if(products, [](const Product& product) {
    return product.vertical.outputs <= 0 || product.horizontal.outputs <= 0;
  });
  state_ = std::make_shared<const State>(products, operands);
}

void Layer::run(const Buffers& buffers, Scratch& scratch) const { state_->run(buffers, scratch); }

Kernel layer_kernel(const KernelSpec& spec, std::vector<Product> products, ops::Activation activation,
                    bool has_bias) {
  Layer layer(std::move(products), {*spec.inputs[0].type, spec.inputs[1], spec.outputs[0], activation,
                                    spec.accumulation, spec.rounding});
  return [layer = std::move(layer), has_bias](const KernelCall& call) {
    layer.run(
        {call.inputs[0].data, call.inputs[1].data, has_bias ? call.inputs[2].data : nullptr, call.outputs[0]},
        call.scratch);
    return Status();
  };
}

}  // namespace nnemu::cpu
