#include "cpu_ref/internal/kernels.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "cpu_ref/families.h"

namespace nnemu::cpu {
namespace internal {

std::span<const std::int64_t> read_indices(const KernelCall& call, std::size_t index) {
  const OperandView& input = call.inputs[index];
  const std::size_t count = input.elements();
  if (input.code() == OperandCode::kTensorInt64) return {input.as<std::int64_t>(), count};
  auto* wide = call.scratch.take<std::int64_t>(count);
  std::copy_n(input.as<std::int32_t>(), count, wide);
  return {wide, count};
}

StridedCopy broadcasting_copy(const Dimensions& from, const Dimensions& to, std::size_t element_bytes) {
  const StridedView source(from);
  const std::size_t added = to.size() - from.size();
  std::vector<StridedView::Axis> axes;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    const bool repeats = axis < added || from[axis - added] == 1;
    axes.push_back({to[axis], repeats ? 0 : source.axes()[axis - added].stride});
  }
  return {StridedView(std::move(axes)), StridedView(to), element_bytes};
}

std::int64_t padding_source(op::PadMode mode, std::int64_t position, std::int64_t size) {
  const auto modulo = [position](std::int64_t period) { return (position % period + period) % period; };
  if (mode == op::PadMode::kEdge || size == 1) return std::clamp<std::int64_t>(position, 0, size - 1);
  if (mode == op::PadMode::kWrap) return modulo(size);
  const std::int64_t period = mode == op::PadMode::kReflect ? 2 * size - 2 : 2 * size;
  const std::int64_t phase = modulo(period);
  return phase < size ? phase : period - phase - (mode == op::PadMode::kReflect ? 0 : 1);
}

Kernel copying_kernel(StridedCopy copy) {
  return [copy = std::move(copy)](const KernelCall& call) {
    copy(call.inputs[0].data, call.outputs[0]);
    return Status();
  };
}

}  // namespace internal

void add_internal(KernelMakers& all) {
  internal::add_elementwise(all);
  internal::add_conversions(all);
  internal::add_copies(all);
  internal::add_indexing(all);
  internal::add_reductions(all);
  internal::add_searches(all);
  internal::add_linear_algebra(all);
  internal::add_convolutions(all);
  internal::add_pool(all);
  internal::add_resize(all);
  internal::add_point_sampling(all);
  internal::add_recurrent_layer(all);
}

}  // namespace nnemu::cpu
