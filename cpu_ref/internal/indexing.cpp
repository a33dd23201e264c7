#include "runtime/operations/internal/indexing.h"
#include <algorithm>
#include <cstring>
#include <functional>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/functions.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/strided/run_copier.h"

namespace nnemu::cpu::internal {
namespace {

// Every gather and scatter first turns its indices into positions, and so checks them all before it writes.
// A position counts runs of elements from the start of the input.
struct Addressing {
  // The number of positions.
  std::size_t count = 0;
  // The number of elements in each run.
  std::size_t run = 1;
  std::function<Status(std::span<const std::int64_t> indices, std::size_t* positions)> locate;
  // It holds the positions once they are known, if the indices are constant.
  mutable std::vector<std::size_t> constant_positions = {};

  Result<const std::size_t*> positions(const KernelCall& call) const {
    if (!constant_positions.empty()) return constant_positions.data();
    auto* located = call.scratch.take<std::size_t>(count);
    NNEMU_TRY(locate(read_indices(call, 1), located));
    if (call.inputs[1].constant) constant_positions.assign(located, located + count);
    return located;
  }
};

// The position of an index tuple that a scatter ignores.
constexpr std::size_t kSkipped = std::numeric_limits<std::size_t>::max();

// Resolves a negative index, which counts from the end. The result is at least `size` if the index is out of
// range.
std::size_t from_start(std::int64_t index, std::size_t size) {
  return static_cast<std::size_t>(index) + (index < 0 ? size : 0);
}

Status index_out_of_range(std::int64_t index, std::size_t size) {
  return op_failed("the index {} is out of range for an axis of size {}", index, size);
}

// Addresses the input as kGatherNd and kScatterNd do. The last axis of input 1 holds a tuple of coordinates,
// which apply to the axes that follow the first `batch_axes`.
Addressing address_tuples(const KernelSpec& spec, std::size_t batch_axes, bool skip_negative) {
  const Dimensions& input = spec.inputs[0].dimensions();
  const Dimensions& shape = spec.inputs[1].dimensions();
  const Dimensions sizes(input.begin() + batch_axes, input.begin() + batch_axes + shape.back());
  const std::size_t count = op::elements_between(shape, 0, shape.size() - 1);
  const std::size_t in_batch = op::elements_between(shape, batch_axes, shape.size() - 1);
  return {count, op::elements_from(input, batch_axes + sizes.size()),
          [=](std::span<const std::int64_t> indices, std::size_t* positions) {
            for (std::size_t i = 0; i < count; ++i) {
              const auto tuple = indices.subspan(i * sizes.size(), sizes.size());
              const bool skipped =
                  skip_negative && std::ranges::any_of(tuple, [](std::int64_t index) { return index < 0; });
              positions[i] = skipped ? kSkipped : i / in_batch;
              for (std::size_t axis = 0; !skipped && axis < sizes.size(); ++axis) {
                const std::size_t coordinate = from_start(tuple[axis], sizes[axis]);
                if (coordinate >= sizes[axis]) return index_out_of_range(tuple[axis], sizes[axis]);
                positions[i] = positions[i] * sizes[axis] + coordinate;
              }
            }
            return Status();
          }};
}

// Addresses single elements. Each index of input 1 gives the coordinate along `axis`, and its own place in
// input 1 gives the other coordinates.
Addressing address_elements(const KernelSpec& spec, std::size_t axis) {
  const Dimensions& input = spec.inputs[0].dimensions();
  const Dimensions& shape = spec.inputs[1].dimensions();
  std::vector<std::size_t> strides(input.size());
  for (std::size_t other = 0; other < input.size(); ++other)
    strides[other] = op::elements_from(input, other + 1);
  const std::size_t stride = std::exchange(strides[axis], 0);
  return {spec.inputs[1].elements(), 1,
          [=, size = input[axis]](std::span<const std::int64_t> indices, std::size_t* positions) {
            for (std::size_t first = 0; first < indices.size(); first += shape.back()) {
              std::size_t row_start = 0;
              for (std::size_t other = shape.size(), rest = first; other-- > 0; rest /= shape[other])
                row_start += rest % shape[other] * strides[other];
              for (std::size_t i = first; i < first + shape.back(); ++i) {
                const std::size_t coordinate = from_start(indices[i], size);
                if (coordinate >= size) return index_out_of_range(indices[i], size);
                positions[i] = row_start + (i - first) * strides.back() + coordinate * stride;
              }
            }
            return Status();
          }};
}

// Copies the run at each position to `to`, and returns the end of what it wrote.
std::byte* gather_runs(const std::byte* from, std::span<const std::size_t> positions, std::size_t run_bytes,
                       std::byte* to) {
  with_run_copier(run_bytes, [&](const auto& copy) {
    for (std::size_t i = 0; i < positions.size(); ++i)
      copy(from + positions[i] * run_bytes, to + i * run_bytes);
  });
  return to + positions.size() * run_bytes;
}

Result<Kernel> make_gather(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(axis, arguments.axis(2, spec.inputs[0].rank()));
  const auto input = AxisShape::of(spec.inputs[0].dimensions(), axis);
  const std::size_t batches = op::elements_between(spec.inputs[0].dimensions(), 0, arguments.integer(3));
  const Addressing addressing{
      spec.inputs[1].elements(), input.inner,
      [size = input.length](std::span<const std::int64_t> indices, std::size_t* positions) {
        for (const std::int64_t index : indices) {
          if ((*positions++ = from_start(index, size)) >= size) return index_out_of_range(index, size);
        }
        return Status();
      }};
  return [=, run_bytes = input.inner * spec.outputs[0].element_bytes()](const KernelCall& call) {
    NNEMU_TRY_VALUE(positions, addressing.positions(call));
    const std::size_t in_batch = addressing.count / batches;
    std::byte* to = call.outputs[0];
    for (std::size_t i = 0; i < input.outer; ++i) {
      const std::size_t batch = i / (input.outer / batches);
      to = gather_runs(call.inputs[0].data + i * input.length * run_bytes,
                       {positions + batch * in_batch, in_batch}, run_bytes, to);
    }
    return Status();
  };
}

Kernel gathering_kernel(const KernelSpec& spec, const Addressing& addressing) {
  return [addressing, run_bytes = addressing.run * spec.outputs[0].element_bytes()](const KernelCall& call) {
    NNEMU_TRY_VALUE(positions, addressing.positions(call));
    gather_runs(call.inputs[0].data, {positions, addressing.count}, run_bytes, call.outputs[0]);
    return Status();
  };
}

Result<Kernel> make_gather_nd(const KernelSpec& spec) {
  return gathering_kernel(spec, address_tuples(spec, op::Arguments(spec).integer(2), false));
}

Result<Kernel> make_gather_elements(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(axis, op::Arguments(spec).axis(2, spec.inputs[0].rank()));
  return gathering_kernel(spec, address_elements(spec, axis));
}

using RunUpdate = std::function<void(const std::byte* update, std::byte* target)>;

// Without an `update`, each run replaces its target.
Kernel scattering_kernel(const KernelSpec& spec, const Addressing& addressing, const RunUpdate& update) {
  return [=, bytes = spec.outputs[0].bytes(),
          run_bytes = addressing.run * spec.outputs[0].element_bytes()](const KernelCall& call) {
    NNEMU_TRY_VALUE(located, addressing.positions(call));
    std::memcpy(call.outputs[0], call.inputs[0].data, bytes);
    const auto scatter = [positions = std::span(located, addressing.count), run_bytes,
                          from = call.inputs[2].data, to = call.outputs[0]](const auto& write) {
      for (std::size_t i = 0; i < positions.size(); ++i) {
        if (positions[i] != kSkipped) write(from + i * run_bytes, to + positions[i] * run_bytes);
      }
    };
    update ? scatter(update) : with_run_copier(run_bytes, scatter);
    return Status();
  };
}

Result<Kernel> make_scatter(const KernelSpec& spec, const Addressing& addressing, op::ScatterMode mode) {
  using enum op::ScatterMode;
  if (mode == kReplace) return scattering_kernel(spec, addressing, nullptr);
  const op::BinaryFunction function = mode == kAdd        ? op::BinaryFunction::kAdd
                                      : mode == kMultiply ? op::BinaryFunction::kMultiply
                                      : mode == kMinimum  ? op::BinaryFunction::kMinimum
                                                          : op::BinaryFunction::kMaximum;
  return via_wide_numbers([&](const KernelSpec& wide) {
    return scattering_kernel(
        wide, addressing, with_wide_number(wide.outputs[0].code, [&]<class T>() -> RunUpdate {
          return [combine = binary_operator<T>(function), run = addressing.run](const std::byte* update,
                                                                                std::byte* target) {
            T* values = reinterpret_cast<T*>(target);
            std::transform(values, values + run, reinterpret_cast<const T*>(update), values, combine);
          };
        }));
  })(spec);
}

Result<Kernel> make_scatter_nd(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(mode, arguments.choice<op::ScatterMode>(3));
  return make_scatter(spec, address_tuples(spec, 0, arguments.flag(4)), mode);
}

Result<Kernel> make_scatter_elements(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(axis, arguments.axis(3, spec.inputs[0].rank()));
  NNEMU_TRY_VALUE(mode, arguments.choice<op::ScatterMode>(4));
  return make_scatter(spec, address_elements(spec, axis), mode);
}

// Input 0 holds the indices, input 2 the "off" value and input 3 the "on" value. An index that is out of
// range sets nothing.
Result<Kernel> make_one_hot(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  const OperandType& output = spec.outputs[0];
  NNEMU_TRY_VALUE(axis, arguments.axis(4, output.rank()));
  return [shape = AxisShape::of(output.dimensions, axis), wraps = arguments.flag(5),
          bytes = output.element_bytes(),
          fill = broadcasting_copy({1}, output.dimensions, output.element_bytes())](const KernelCall& call) {
    fill(call.inputs[2].data, call.outputs[0]);
    const std::span<const std::int64_t> indices = read_indices(call, 0);
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const std::size_t hot = from_start(indices[i], wraps ? shape.length : 0);
      if (hot < shape.length)
        std::memcpy(call.outputs[0] + (shape.line_start(i) + hot * shape.inner) * bytes, call.inputs[3].data,
                    bytes);
    }
    return Status();
  };
}

Result<Kernel> make_reverse_sequence(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  const Dimensions& shape = spec.outputs[0].dimensions;
  NNEMU_TRY_VALUE(sequence_axis, arguments.axis(2, shape.size()));
  NNEMU_TRY_VALUE(batch_axis, arguments.axis(3, shape.size()));
  const std::size_t run = op::elements_from(shape, std::max(sequence_axis, batch_axis) + 1);
  const auto sequence = AxisShape::of(shape, sequence_axis);
  const auto batch = AxisShape::of(shape, batch_axis);
  const auto locate = [=, count = spec.outputs[0].elements() / run](std::span<const std::int64_t> lengths,
                                                                    std::size_t* positions) {
    for (std::size_t i = 0; i < count; ++i) {
      const std::int64_t stated = lengths[i * run / batch.inner % batch.length];
      const auto length = static_cast<std::size_t>(stated);
      if (length > sequence.length)
        return op_failed("a length is {}; it must be from 0 to {}", stated, sequence.length);
      const std::size_t step = i * run / sequence.inner % sequence.length;
      positions[i] = step < length ? i + (length - 1 - 2 * step) * (sequence.inner / run) : i;
    }
    return Status();
  };
  return gathering_kernel(spec, {spec.outputs[0].elements() / run, run, locate});
}

Result<Kernel> make_range(const KernelSpec& spec) {
  return with_element<float, double, std::int32_t, std::int64_t>(
      spec.outputs[0].code, [&]<class T>() -> Kernel {
        using Wide = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
        return [count = spec.outputs[0].elements()](const KernelCall& call) {
          const auto start = static_cast<Wide>(*call.input<T>(0));
          const auto step = static_cast<Wide>(*call.input<T>(2));
          for (std::size_t i = 0; i < count; ++i)
            call.output<T>()[i] = static_cast<T>(start + static_cast<Wide>(i) * step);
          return Status();
        };
      });
}

}  // namespace

void add_indexing(KernelMakers& all) {
  all[op::kGather] = make_gather;
  all[op::kGatherNd] = make_gather_nd;
  all[op::kGatherElements] = make_gather_elements;
  all[op::kScatterNd] = make_scatter_nd;
  all[op::kScatterElements] = make_scatter_elements;
  all[op::kOneHot] = make_one_hot;
  all[op::kReverseSequence] = make_reverse_sequence;
  all[op::kRange] = make_range;
}

}  // namespace nnemu::cpu::internal
