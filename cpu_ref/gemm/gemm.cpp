#include "cpu_ref/gemm/gemm.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "cpu_ref/buffer.h"
#include "cpu_ref/gemm/byte_kernels.h"
#include "cpu_ref/gemm/pass.h"
#include "cpu_ref/gemm/scaled_bytes.h"
#include "cpu_ref/gemm/winograd.h"
#include "cpu_ref/math/multiplier.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {
namespace {

// Packs the weights of all passes into one cached form of the constant, because each cache lookup is a linear
// search.
std::shared_ptr<const Buffer> pack_once(const OperandView& weights, std::span<const GemmPass> passes) {
  std::string key;
  std::size_t bytes = 0;
  for (const GemmPass& pass : passes) {
    key += pass.packer().key();
    bytes += aligned_size(pass.packer().bytes());
  }
  return weights.constant->derived<Buffer>(key, [&] {
    Buffer buffer;
    std::byte* packed = buffer.reserve(bytes);
    for (const GemmPass& pass : passes) {
      pass.packer().pack(weights.data, packed);
      packed += aligned_size(pass.packer().bytes());
    }
    return buffer;
  });
}

// All passes of a GEMM have the same columns, so any of them will do.
RequantizationTables plan_requantization(const GemmOperands& operands, const GemmPass& pass) {
  const OperandType& weights = *operands.weights.type;
  const std::size_t columns = pass.geometry().columns.size;
  const std::size_t channels = pass.geometry().planes.last().channel + columns;
  std::vector<Multiplier> multipliers;
  for (std::size_t column = 0; column < channels * pass.fold(); ++column) {
    const float scale = weights.channels ? weights.channels->scales[column % channels] : weights.scale;
    multipliers.push_back(Multiplier::of_product(operands.input.scale, scale, operands.output.scale));
  }
  return {{.rounding = operands.rounding,
           .zero_point = operands.output.zero_point,
           .range = activation_range(operands.activation, operands.output)},
          multipliers,
          columns * pass.fold(),
          byte_kernels().lanes};
}

std::size_t repeated_bias_bytes(const GemmPass& pass) {
  return pass.fold() == 1 ? 0 : aligned_size(pass.geometry().columns.size * kWordBytes * pass.fold());
}

const void* repeated_bias(const void* bias, const GemmPass& pass, std::byte* buffer) {
  if (bias == nullptr || pass.fold() == 1) return bias;
  const std::size_t bytes = pass.geometry().columns.size * kWordBytes;
  for (std::size_t copy = 0; copy < pass.fold(); ++copy) std::memcpy(buffer + copy * bytes, bias, bytes);
  return buffer;
}

}  // namespace

class Gemm::State {
 public:
  State(const std::vector<GemmGeometry>& geometries, const Operands& operands)
      : results_(operands.output.elements()) {
    if (geometries.size() == 1 && WinogradConvolution::suits(geometries.front(), operands)) {
      winograd_.emplace(geometries.front(), operands);
      return;
    }
    if (geometries.size() == 1) scaled_bytes_ = ScaledByteProduct::of(geometries.front(), operands);
    // The passes then get only unusual rows, so the weights are not packed for them as well.
    OperandView weights = operands.weights;
    if (scaled_bytes_) weights.constant = nullptr;
    plan_passes(geometries, {operands.input, weights, operands.output, operands.activation,
                             operands.accumulation, operands.rounding, operands.limits});
  }

  void run(const Buffers& buffers, Scratch& scratch) const {
    if (multiply(buffers, scratch) || buffers.epilogue == nullptr) return;
    run_ranges(results_, results_ / 4, [&](std::size_t first, std::size_t count) {
      buffers.epilogue->apply(static_cast<float*>(buffers.output) + first, first, count);
    });
  }

  void run_lines(const Buffers& buffers, const OutputLines& lines, std::byte* scratch) const {
    GemmPass::Run run{buffers, &requantization_, scratch};
    run.weights = packed_->data();
    run.bias = repeated_bias(buffers.bias, only_pass(), scratch + pass_bytes_);
    only_pass().compute_lines(run, lines);
  }

  const GemmPass& only_pass() const {
    NNEMU_ASSERT(packed_ && passes_apply_epilogue_);
    return passes_.front();
  }

 private:
  void plan_passes(const std::vector<GemmGeometry>& geometries, const Operands& operands) {
    const bool is_constant = operands.weights.constant != nullptr;
    passes_.reserve(geometries.size());
    for (const GemmGeometry& geometry : geometries) {
      const GemmPass& pass = passes_.emplace_back(geometry, operands);
      pass_bytes_ = std::max(pass_bytes_, pass.scratch_bytes());
      work_ += pass.work();
      if (!is_constant && !pass.reads_raw_weights())
        packing_bytes_ = std::max(packing_bytes_, pass.packer().bytes());
    }
    if (passes_.empty()) return;
    if (is_constant) packed_ = pack_once(operands.weights, passes_);
    if (is_quantized(operands.output.code)) requantization_ = plan_requantization(operands, passes_.front());
    passes_apply_epilogue_ = passes_.size() == 1 && passes_.front().geometry().has_dense_output();
  }

  // Returns false if it has left the epilogue to the caller.
  bool multiply(const Buffers& buffers, Scratch& scratch) const {
    if (winograd_) return winograd_->run(buffers, scratch);
    if (scaled_bytes_ && scaled_bytes_->run(buffers, scratch)) return false;
    const std::size_t parts = parts_for(work_);
    std::byte* const pass_buffers = pass_bytes_ > 0 ? scratch.take<std::byte>(parts * pass_bytes_) : nullptr;
    std::byte* const packing_buffer = packing_bytes_ > 0 ? scratch.take<std::byte>(packing_bytes_) : nullptr;
    const std::byte* next_packed = packed_ ? packed_->data() : nullptr;
    for (const GemmPass& pass : passes_) {
      GemmPass::Run shared{buffers, &requantization_};
      if (pass.fold() > 1)
        shared.bias = repeated_bias(buffers.bias, pass, scratch.take<std::byte>(repeated_bias_bytes(pass)));
      if (!passes_apply_epilogue_) shared.epilogue = nullptr;
      if (packed_) {
        shared.weights = std::exchange(next_packed, next_packed + aligned_size(pass.packer().bytes()));
      } else if (!pass.reads_raw_weights()) {
        pass.packer().pack(static_cast<const std::byte*>(buffers.weights), packing_buffer);
        shared.weights = packing_buffer;
      }
      run_parts(std::clamp<std::size_t>(pass.work() / kSmallestPart, 1, parts), [&](Part part) {
        GemmPass::Run own = shared;
        own.scratch = pass_buffers + part.index * pass_bytes_;
        pass.compute(own, part);
      });
    }
    return passes_apply_epilogue_;
  }

  std::optional<WinogradConvolution> winograd_;  // If it is set, there are no passes.
  std::optional<ScaledByteProduct> scaled_bytes_;
  std::vector<GemmPass> passes_;
  std::shared_ptr<const Buffer> packed_;  // It is null unless the weights are constant.
  RequantizationTables requantization_;
  std::size_t results_;
  // The scratch memory that the most demanding pass needs on each thread, and for packing non-constant
  // weights.
  std::size_t pass_bytes_ = 0;
  std::size_t packing_bytes_ = 0;
  Cycles work_ = 0;
  bool passes_apply_epilogue_ = false;
};

Gemm::Gemm(std::vector<GemmGeometry> geometries, const Operands& operands) {
  std::erase_if(geometries, [](const GemmGeometry& geometry) {
    return geometry.vertical.outputs <= 0 || geometry.horizontal.outputs <= 0;
  });
  state_ = std::make_shared<const State>(geometries, operands);
}

void Gemm::run(const Buffers& buffers, Scratch& scratch) const { state_->run(buffers, scratch); }

void Gemm::run_lines(const Buffers& buffers, const Lines& lines, std::byte* scratch) const {
  state_->run_lines(buffers, lines, scratch);
}

std::size_t Gemm::line_scratch_bytes() const {
  return state_->only_pass().scratch_bytes() + repeated_bias_bytes(state_->only_pass());
}

bool Gemm::can_read_ring() const { return state_->only_pass().can_read_ring(); }

Cycles Gemm::work() const { return state_->only_pass().work(); }

Kernel gemm_kernel(const KernelSpec& spec, GemmDescription description) {
  Gemm gemm(std::move(description.geometries), {*spec.inputs[0].type, spec.inputs[1], spec.outputs[0],
                                                description.activation, spec.accumulation, spec.rounding});
  return [gemm = std::move(gemm), has_bias = description.has_bias](const KernelCall& call) {
    gemm.run(
        {call.inputs[0].data, call.inputs[1].data, has_bias ? call.inputs[2].data : nullptr, call.outputs[0]},
        call.scratch);
    return Status();
  };
}

}  // namespace nnemu::cpu
