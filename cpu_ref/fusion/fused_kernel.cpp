#include "cpu_ref/fusion/fused_kernel.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "cpu_ref/convolution/products.h"
#include "cpu_ref/fusion/banded_layers.h"
#include "cpu_ref/gemm/gemm.h"
#include "cpu_ref/threads.h"
#include "runtime/operations/convolution/convolution.h"
#include "runtime/operations/internal/arguments.h"
#include "runtime/operations/internal/movement.h"
#include "runtime/operations/internal/parameters.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::cpu {
namespace {

using PaddedAxes = std::vector<ops::internal::PaddingParameters::Axis>;

// Returns nothing unless the operation pads with the stored form of zero.
std::optional<PaddedAxes> zero_padding_of(const OperationView& padding) {
  if (padding.code == OperationCode::kPad) {
    const Result<ops::PadParameters> parameters = ops::PadParameters::decode(padding);
    PaddedAxes axes;
    for (const auto [before, after] : parameters->widths) axes.push_back({before, after});
    return axes;
  }
  constexpr std::size_t kValue = 3;
  const Result<ops::internal::PaddingParameters> parameters =
      ops::internal::PaddingParameters::decode(padding);
  if (parameters->mode != ops::internal::PadMode::kConstant) return std::nullopt;
  if (ops::internal::Arguments(padding).has(kValue)) {
    const OperandView& value = padding.inputs[kValue];
    if (!value.constant) return std::nullopt;
    const auto zero = static_cast<std::byte>(padding.outputs[0].zero_point);
    if (!std::all_of(value.data, value.data + value.type->element_bytes(),
                     [&](std::byte b) { return b == zero; }))
      return std::nullopt;
  }
  return parameters->axes;
}

// Makes the window read the input of a padding, and returns false if the padding is not one that it can have.
bool absorb_padding(const OperationView& padding, ops::Window& window) {
  const std::optional<PaddedAxes> axes = zero_padding_of(padding);
  if (!axes || !padding.inputs[0].type->same_elements(padding.outputs[0])) return false;
  for (std::size_t axis = 0; axis < axes->size(); ++axis) {
    const auto [before, after, dilation] = (*axes)[axis];
    const bool is_spatial = axis == 1 || axis == 2;
    if (before < 0 || after < 0 || dilation != 1 || (!is_spatial && before + after != 0)) return false;
  }
  window.input.height = padding.inputs[0].dimension(1);
  window.input.width = padding.inputs[0].dimension(2);
  window.vertical.padding += (*axes)[1].before;
  window.horizontal.padding += (*axes)[2].before;
  return true;
}

std::optional<GemmDescription> describe_fused_product(const OperationView& product,
                                                      const OperationView* padding) {
  if (product.code == OperationCode::kFullyConnected || product.code == OperationCode::kBatchMatmul)
    return *describe_matrix_product(product);
  ops::ConvolutionParameters convolution = *ops::ConvolutionParameters::decode(product);
  if (convolution.window.nchw || (padding && !absorb_padding(*padding, convolution.window)))
    return std::nullopt;
  Result<GemmDescription> description = describe_convolution(product.code, convolution);
  return description.ok() ? std::optional(*std::move(description)) : std::nullopt;
}

// Returns the operations of the layer that starts at `first`, with their writers counted from there.
std::vector<FusedOperation> layer_at(std::span<const FusedOperation> operations, std::size_t first) {
  const auto starts_layer = [](const FusedOperation& operation) {
    return is_fusable_padding(operation.view.code) || is_fusable_product(operation.view.code);
  };
  const std::span<const FusedOperation> rest = operations.subspan(first);
  const auto chain = rest.begin() + (is_fusable_padding(rest[0].view.code) ? 2 : 1);
  std::vector<FusedOperation> layer(rest.begin(), std::find_if(chain, rest.end(), starts_layer));
  for (FusedOperation& operation : layer) {
    for (std::optional<std::size_t>& writer : operation.writers)
      writer = writer && *writer >= first ? std::optional(*writer - first) : std::nullopt;
  }
  return layer;
}

std::optional<FusedLayer> make_layer(std::span<const FusedOperation> operations, Rounding rounding) {
  const OperationView* padding = is_fusable_padding(operations[0].view.code) ? &operations[0].view : nullptr;
  const std::size_t head = padding ? 1 : 0;
  const OperationView& product = operations[head].view;
  std::optional<ElementwiseChain> chain = ElementwiseChain::of(operations, head + 1);
  const std::optional<GemmDescription> description = describe_fused_product(product, padding);
  if (!chain || !description) return std::nullopt;
  const OperandView* input = operations[0].view.inputs.data();
  return FusedLayer{
      .gemm = Gemm(description->geometries,
                   {*input->type, product.inputs[1], product.outputs[0], description->activation,
                    Precision::kFloat32, rounding, chain->first_limits()}),
      .chain = *std::move(chain),
      .vertical = description->geometries.front().vertical,
      .input = input,
      .weights = &product.inputs[1],
      .bias = description->has_bias ? &product.inputs[2] : nullptr};
}

FusedKernel chain_kernel(ElementwiseChain chain, std::size_t elements) {
  return [chain = std::move(chain), elements](std::byte* output, Scratch& /*scratch*/) {
    run_ranges(elements, elements * chain.length() / 4, [&](std::size_t first, std::size_t count) {
      chain.apply(reinterpret_cast<float*>(output) + first, first, count);
    });
  };
}

}  // namespace

bool is_fusable_padding(OperationCode code) {
  return code == OperationCode::kPad || code == ops::internal::kPad;
}

bool absorbs_padding(OperationCode code) {
  using enum OperationCode;
  return code == kConv2D || code == kDepthwiseConv2D || code == kGroupedConv2D;
}

bool is_fusable_product(OperationCode code) {
  using enum OperationCode;
  return absorbs_padding(code) || code == kTransposeConv2D || code == kFullyConnected || code == kBatchMatmul;
}

FusedKernel make_fused_kernel(std::span<const FusedOperation> operations, Rounding rounding) {
  if (is_chainable(operations[0].view.code)) {
    std::optional<ElementwiseChain> chain = ElementwiseChain::of(operations, 0);
    return chain ? chain_kernel(*std::move(chain), operations[0].view.outputs[0].elements()) : FusedKernel();
  }
  std::vector<FusedLayer> layers;
  for (std::size_t first = 0; first < operations.size();) {
    const std::vector<FusedOperation> own = layer_at(operations, first);
    std::optional<FusedLayer> layer = make_layer(own, rounding);
    if (!layer) return {};
    layers.push_back(*std::move(layer));
    first += own.size();
  }
  if (layers.size() > 1) return BandedLayers(std::move(layers));
  return [layer = std::move(layers.front())](std::byte* output, Scratch& scratch) {
    layer.gemm.run(layer.buffers(layer.input->data, output), scratch);
  };
}

}  // namespace nnemu::cpu
