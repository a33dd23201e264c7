#include "runtime/operations/internal/movement.h"
#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/kernels.h"
#include "runtime/operations/internal/parameters.h"
#include "runtime/operations/internal/shapes.h"

namespace nnemu::cpu::internal {
namespace {

std::size_t element_size(const KernelSpec& spec) { return spec.outputs[0].element_bytes(); }

Result<Kernel> make_shape(const KernelSpec& spec) {
  return [shape = spec.inputs[0].dimensions(), code = spec.outputs[0].code](const KernelCall& call) {
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      IndexWriter(call.outputs[0], code).set(axis, shape[axis]);
    return Status();
  };
}

Result<Kernel> make_byte_copy(const KernelSpec& spec) {
  return [bytes = spec.outputs[0].bytes()](const KernelCall& call) {
    std::memcpy(call.outputs[0], call.inputs[0].data, bytes);
    return Status();
  };
}

Result<Kernel> make_transpose(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(order, op::decode_transposition(spec));
  return copying_kernel(transposing_copy(spec.inputs[0].dimensions(), order, element_size(spec)));
}

Result<Kernel> make_slice(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(slice, op::SliceParameters::decode(spec));
  StridedView view(spec.inputs[0].dimensions());
  for (std::size_t axis = 0; axis < slice.axes.size(); ++axis) {
    const auto [start, count, step] = slice.axes[axis];
    view = view.sliced(axis, start, count, step);
  }
  return copying_kernel({view, StridedView(spec.outputs[0].dimensions), element_size(spec)});
}

Result<Kernel> make_update_slice(const KernelSpec& spec) {
  const op::IntegerList starts = op::Arguments(spec).list(2);
  const Dimensions& update = spec.inputs[1].dimensions();
  StridedView block(spec.outputs[0].dimensions);
  for (std::size_t axis = 0; axis < update.size(); ++axis) {
    const auto last_start = static_cast<std::int64_t>(block.size(axis) - update[axis]);
    block = block.sliced(axis, std::clamp<std::int64_t>(starts[axis], 0, last_start), update[axis]);
  }
  return [copy = StridedCopy(StridedView(update), block, element_size(spec)),
          bytes = spec.outputs[0].bytes()](const KernelCall& call) {
    std::memcpy(call.outputs[0], call.inputs[0].data, bytes);
    copy(call.inputs[1].data, call.outputs[0]);
    return Status();
  };
}

// Plans the copies that make a padded tensor. Unless there is dilation, each element is written once.
class PaddingPlan {
 public:
  // Negative padding crops the input, so the constructor first finds which of its positions land inside the
  // result.
  PaddingPlan(const KernelSpec& spec, const op::PaddingParameters& padding)
      : mode_(padding.mode),
        element_bytes_(element_size(spec)),
        whole_(spec.outputs[0].dimensions),
        zero_(Element::of(spec.outputs[0], 0)) {
    StridedView source(spec.inputs[0].dimensions());
    StridedView target = whole_;
    for (std::size_t axis = 0; axis < padding.axes.size(); ++axis) {
      const auto [before, after, dilation] = padding.axes[axis];
      const auto positions_below = [&](std::int64_t limit) {
        return std::min<std::int64_t>((std::max<std::int64_t>(limit - before, 0) + dilation - 1) / dilation,
                                      source.size(axis));
      };
      const std::int64_t first = positions_below(0);
      const std::int64_t count = positions_below(static_cast<std::int64_t>(whole_.size(axis))) - first;
      kept_.push_back({before + first * dilation, count});
      fills_everything_ = fills_everything_ || dilation > 1 || count == 0;
      source = source.sliced(axis, first, count);
      target = target.sliced(axis, kept_.back().start, count, dilation);
    }
    middle_.emplace(source, target, element_bytes_);
  }

  // Inner axes go first, so that the border of an outer axis can repeat rows that are already complete.
  Status plan_borders() {
    if (fills_everything_) {
      borders_.emplace_back(whole_.uniform(), whole_, element_bytes_);
      return {};
    }
    for (std::size_t axis = kept_.size(); axis-- > 0;) {
      StridedView rows = whole_;
      for (std::size_t outer = 0; outer < axis; ++outer)
        rows = rows.sliced(outer, kept_[outer].start, kept_[outer].count);
      NNEMU_TRY(plan_border(rows, axis, 0, kept_[axis].start));
      NNEMU_TRY(plan_border(rows, axis, kept_[axis].start + kept_[axis].count,
                            static_cast<std::int64_t>(rows.size(axis))));
    }
    return {};
  }

  Status operator()(const KernelCall& call) const {
    const bool is_constant = mode_ == op::PadMode::kConstant;
    const std::byte* value = optional_input(call, 3);
    if (!is_constant) (*middle_)(call.inputs[0].data, call.outputs[0]);
    for (const StridedCopy& border : borders_)
      border(!is_constant ? call.outputs[0] : value ? value : zero_.bytes.data(), call.outputs[0]);
    if (is_constant) (*middle_)(call.inputs[0].data, call.outputs[0]);
    return {};
  }

 private:
  // The positions of the result, along one axis, that come straight from the input.
  struct Kept {
    std::int64_t start;
    std::int64_t count;
  };

  // Each copy covers a run of positions whose sources are evenly spaced.
  Status plan_border(const StridedView& rows, std::size_t axis, std::int64_t position, std::int64_t end) {
    constexpr std::size_t kMaxCopies = 1 << 16;
    const auto source = [&](std::int64_t at) {
      return kept_[axis].start + padding_source(mode_, at - kept_[axis].start, kept_[axis].count);
    };
    if (mode_ == op::PadMode::kConstant) {
      const StridedView border = rows.sliced(axis, position, end - position);
      if (position < end) borders_.emplace_back(border.uniform(), border, element_bytes_);
      return {};
    }
    while (position < end) {
      if (borders_.size() == kMaxCopies)
        return op_failed("the padding repeats the input more than {} times", kMaxCopies);
      const std::int64_t step = source(position + 1) - source(position);
      std::int64_t count = 1;
      while (position + count < end && source(position + count) == source(position) + count * step) ++count;
      borders_.emplace_back(rows.sliced(axis, source(position), count, step),
                            rows.sliced(axis, position, count), element_bytes_);
      position += count;
    }
    return {};
  }

  op::PadMode mode_;
  std::size_t element_bytes_;
  StridedView whole_;
  Element zero_;
  std::vector<Kept> kept_;
  // It is true if the whole result is filled with the padding value before the input is copied into it.
  bool fills_everything_ = false;
  std::optional<StridedCopy> middle_;
  std::vector<StridedCopy> borders_;
};

Result<Kernel> make_padding(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(padding, op::PaddingParameters::decode(spec));
  PaddingPlan plan(spec, padding);
  NNEMU_TRY(plan.plan_borders());
  return plan;
}

Result<Kernel> make_concatenate(const KernelSpec& spec) {
  const StridedView whole(spec.outputs[0].dimensions);
  NNEMU_TRY_VALUE(axis, op::Arguments(spec).axis(0, whole.axes().size()));
  std::vector<StridedCopy> copies;
  std::ptrdiff_t position = 0;
  for (const OperandView& part : spec.inputs.subspan(1)) {
    copies.emplace_back(StridedView(part.dimensions()), whole.sliced(axis, position, part.dimension(axis)),
                        element_size(spec));
    position += part.dimension(axis);
  }
  return [copies](const KernelCall& call) {
    for (std::size_t part = 0; part < copies.size(); ++part)
      copies[part](call.inputs[part + 1].data, call.outputs[0]);
    return Status();
  };
}

Result<Kernel> make_split(const KernelSpec& spec) {
  const StridedView whole(spec.inputs[0].dimensions());
  NNEMU_TRY_VALUE(axis, op::Arguments(spec).axis(1, whole.axes().size()));
  std::vector<StridedCopy> copies;
  std::ptrdiff_t position = 0;
  for (const OperandType& part : spec.outputs) {
    copies.emplace_back(whole.sliced(axis, position, part.dimensions[axis]), StridedView(part.dimensions),
                        element_size(spec));
    position += part.dimensions[axis];
  }
  return [copies](const KernelCall& call) {
    for (std::size_t part = 0; part < copies.size(); ++part)
      copies[part](call.inputs[0].data, call.outputs[part]);
    return Status();
  };
}

// Tiling is broadcasting, once each axis has a new axis of size 1 before it.
Result<Kernel> make_tile(const KernelSpec& spec) {
  Dimensions from;
  Dimensions to;
  for (std::size_t axis = 0; axis < spec.inputs[0].rank(); ++axis) {
    const std::uint32_t size = spec.inputs[0].dimension(axis);
    from.insert(from.end(), {1, size});
    to.insert(to.end(), {spec.outputs[0].dimensions[axis] / size, size});
  }
  return copying_kernel(broadcasting_copy(from, to, element_size(spec)));
}

Result<Kernel> make_broadcast(const KernelSpec& spec) {
  return copying_kernel(
      broadcasting_copy(spec.inputs[0].dimensions(), spec.outputs[0].dimensions, element_size(spec)));
}

Result<Kernel> make_triangle(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  const OperandType& type = spec.outputs[0];
  const std::int64_t rows = type.dimensions[type.rank() - 2];
  const std::int64_t columns = type.dimensions.back();
  NNEMU_TRY_VALUE(stated, arguments.single(2));
  return [=, diagonal = std::clamp(stated, -rows, columns), upper = arguments.flag(1),
          zero = Element::of(type, 0), fill = broadcasting_copy({1}, type.dimensions, element_size(spec)),
          bytes = element_size(spec),
          all_rows = static_cast<std::int64_t>(type.elements()) / columns](const KernelCall& call) {
    fill(zero.bytes.data(), call.outputs[0]);
    for (std::int64_t row = 0; row < all_rows; ++row) {
      const std::int64_t edge = std::clamp<std::int64_t>(row % rows + diagonal + (upper ? 0 : 1), 0, columns);
      const std::size_t offset = (row * columns + (upper ? edge : 0)) * bytes;
      std::memcpy(call.outputs[0] + offset, call.inputs[0].data + offset,
                  (upper ? columns - edge : edge) * bytes);
    }
    return Status();
  };
}

}  // namespace

void add_copies(KernelMakers& all) {
  all[op::kShape] = make_shape;
  all[op::kReshape] = all[op::kSqueeze] = all[op::kUnsqueeze] = all[op::kBitcast] = make_byte_copy;
  all[op::kTranspose] = make_transpose;
  all[op::kSlice] = make_slice;
  all[op::kUpdateSlice] = make_update_slice;
  all[op::kPad] = make_padding;
  all[op::kConcatenate] = make_concatenate;
  all[op::kSplit] = make_split;
  all[op::kTile] = make_tile;
  all[op::kBroadcast] = make_broadcast;
  all[op::kTriangle] = make_triangle;
}

}  // namespace nnemu::cpu::internal
