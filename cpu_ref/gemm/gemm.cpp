#include "cpu_ref/gemm/gemm.h"

#include <algorithm>
#include <utility>

#include "cpu_ref/buffer.h"
#include "cpu_ref/gemm/im2col.h"
#include "cpu_ref/gemm/packing.h"
#include "cpu_ref/math/multiplier.h"

namespace nnemu::cpu {
namespace {

Arithmetic arithmetic_of(const Gemm::Operands& operands) {
  if (operands.input.code == OperandCode::kTensorInt32) return Arithmetic::kInt32;
  if (operands.input.code != OperandCode::kTensorFloat32) return Arithmetic::kInt16Pairs;
  return operands.accumulation == Precision::kFloat16 ? Arithmetic::kFloat16 : Arithmetic::kFloat32;
}

// Returns true for non-constant weights that are already row-major matrices of words, with one row for each
// output column.
bool has_raw_rows(const GemmGeometry& geometry, const OperandView& weights) {
  const std::size_t depth = geometry.depth.size;
  return weights.constant == nullptr && weights.type->element_bytes() == kWordBytes &&
         geometry.vertical.window.taps * geometry.horizontal.window.taps == 1 &&
         geometry.depth.weight_step == 1 && std::cmp_equal(geometry.columns.weight_step, depth) &&
         geometry.matrices.first == 0 &&
         (geometry.matrices.count == 1 || geometry.matrices.step == depth * geometry.columns.size);
}

GemmShape shape_of(const GemmGeometry& geometry, const Im2col& im2col, const OperandView& weights) {
  const std::size_t plane_pixels = geometry.vertical.outputs * geometry.horizontal.outputs;
  return {.depthwise = geometry.is_depthwise(),
          .pixels = plane_pixels * geometry.planes.count() / geometry.matrices.count,
          .columns = geometry.columns.size,
          .run_bytes = im2col.run_bytes(),
          .has_raw_rows = has_raw_rows(geometry, weights)};
}

// One GEMM, with the im2col, weight packing and microkernel that compute it.
struct Pass {
  Pass(const GemmGeometry& described, const Gemm::Operands& operands)
      : geometry(described),
        im2col(geometry, operands.input),
        kernel(choose_microkernel(arithmetic_of(operands), shape_of(geometry, im2col, operands.weights))),
        packer(geometry, *operands.weights.type, im2col.run_length(), kernel.lanes),
        reads_raw_weights(kernel.lanes == 1 && has_raw_rows(geometry, operands.weights)) {}

  GemmGeometry geometry;
  Im2col im2col;
  Microkernel kernel;
  WeightPacker packer;
  // It is true if the microkernel reads the weights in place, without packing.
  bool reads_raw_weights;
  std::size_t packed_offset = 0;  // The offset of this pass in the packed constant weights.
};

// Packs the weights of all passes into one cached form of the constant, because each cache lookup is a linear
// search.
std::shared_ptr<const Buffer> pack_once(const OperandView& weights, std::span<Pass> passes) {
  std::string key;
  std::size_t bytes = 0;
  for (Pass& pass : passes) {
    key += pass.packer.key();
    pass.packed_offset = bytes;
    bytes += aligned_size(pass.packer.bytes());
  }
  return weights.constant->derived<Buffer>(key, [&] {
    Buffer buffer;
    std::byte* packed = buffer.reserve(bytes);
    for (const Pass& pass : passes) pass.packer.pack(weights.data, packed + pass.packed_offset);
    return buffer;
  });
}

}  // namespace

class Gemm::State {
 public:
  State(const std::vector<GemmGeometry>& geometries, const Operands& operands)
      : element_bytes_(operands.input.element_bytes()),
        output_bytes_(operands.output.element_bytes()),
        range_(activation_range(operands.activation)) {
    std::size_t channels = 0;
    const bool is_constant = operands.weights.constant != nullptr;
    passes_.reserve(geometries.size());
    for (const GemmGeometry& geometry : geometries) {
      channels = std::max(channels, geometry.planes.last().channel + geometry.columns.size);
      const Pass& pass = passes_.emplace_back(geometry, operands);
      im2col_bytes_ = std::max(im2col_bytes_, pass.im2col.buffer_bytes());
      if (!is_constant && !pass.reads_raw_weights)
        packing_bytes_ = std::max(packing_bytes_, pass.packer.bytes());
    }
    if (is_constant) packed_ = pack_once(operands.weights, passes_);
    if (is_quantized(operands.output.code)) plan_requantization(operands, channels);
  }

  void run(const Buffers& buffers, Scratch& scratch) const {
    std::byte* const im2col_buffer = im2col_bytes_ > 0 ? scratch.take<std::byte>(im2col_bytes_) : nullptr;
    std::byte* const packed = packing_bytes_ > 0 ? scratch.take<std::byte>(packing_bytes_) : nullptr;
    for (const Pass& pass : passes_) {
      const std::byte* weights =
          weights_for_microkernel(pass, static_cast<const std::byte*>(buffers.weights), packed);
      const Planes& planes = pass.geometry.planes;
      for (std::size_t i = 0; i < planes.outer.count; ++i) {
        for (std::size_t j = 0; j < planes.inner.count; ++j)
          multiply(pass, planes.at(i, j), buffers, weights, im2col_buffer);
      }
    }
  }

 private:
  const std::byte* weights_for_microkernel(const Pass& pass, const std::byte* given,
                                           std::byte* buffer) const {
    if (packed_) return packed_->data() + pass.packed_offset;
    if (pass.reads_raw_weights) return given;
    pass.packer.pack(given, buffer);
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
                std::byte* im2col_buffer) const {
    const GemmGeometry& geometry = pass.geometry;
    const auto* input = static_cast<const std::byte*>(buffers.input) + plane.input * element_bytes_;
    const auto* bias = static_cast<const std::byte*>(buffers.bias);
    MicrokernelArgs job{
        .width = static_cast<std::size_t>(geometry.horizontal.outputs),
        .output = {.first = static_cast<std::byte*>(buffers.output) + plane.output * output_bytes_,
                   .pixel_step = geometry.horizontal.output_step * output_bytes_,
                   .line_step = geometry.vertical.output_step * output_bytes_},
        .runs = pass.im2col.runs(),
        .run_bytes = pass.im2col.run_bytes(),
        .columns = geometry.columns.size,
        .weights = weights + plane.matrix * pass.packer.matrix_bytes(),
        .bias = bias ? bias + plane.channel * kWordBytes : nullptr,
        .range = range_,
        .requantization = requantization_};
    if (!fractions_.empty()) {
      job.requantization.fractions = &fractions_[plane.channel];
      job.requantization.exponents = &exponents_[plane.channel];
    }
    const auto lines = static_cast<std::size_t>(geometry.vertical.outputs);
    for (std::size_t line = 0; line < lines; line += job.lines) {
      job.output.first += job.lines * job.output.line_step;
      job.lines = std::min(pass.im2col.band_lines(), lines - line);
      job.input = pass.im2col.present(input, line, job.lines, im2col_buffer);
      pass.kernel.multiply(job);
    }
  }

  std::vector<Pass> passes_;
  std::shared_ptr<const Buffer> packed_;  // It is null unless the weights are constant.
  std::size_t element_bytes_;
  std::size_t output_bytes_;
  // The scratch memory that the most demanding pass needs for im2col, and for packing non-constant weights.
  std::size_t im2col_bytes_ = 0;
  std::size_t packing_bytes_ = 0;
  Range<float> range_;
  Requantization requantization_;
  // The parts of each output channel's Multiplier. They are empty unless the output is quantised.
  std::vector<std::int32_t> fractions_;
  std::vector<std::int32_t> exponents_;
};

Gemm::Gemm(std::vector<GemmGeometry> geometries, const Operands& operands) {
  std::erase_if(geometries, [](const GemmGeometry& geometry) {
    return geometry.vertical.outputs <= 0 || geometry.horizontal.outputs <= 0;
  });
  state_ = std::make_shared<const State>(geometries, operands);
}

void Gemm::run(const Buffers& buffers, Scratch& scratch) const { state_->run(buffers, scratch); }

Kernel gemm_kernel(const KernelSpec& spec, std::vector<GemmGeometry> geometries, ops::Activation activation,
                   bool has_bias) {
  Gemm gemm(std::move(geometries), {*spec.inputs[0].type, spec.inputs[1], spec.outputs[0], activation,
                                    spec.accumulation, spec.rounding});
  return [gemm = std::move(gemm), has_bias](const KernelCall& call) {
    gemm.run(
        {call.inputs[0].data, call.inputs[1].data, has_bias ? call.inputs[2].data : nullptr, call.outputs[0]},
        call.scratch);
    return Status();
  };
}

}  // namespace nnemu::cpu
