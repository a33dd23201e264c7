#include "cpu_ref/movement/padding.h"

#include <cstring>

#include "cpu_ref/movement/groups.h"

namespace nnemu::cpu {
namespace {

using PadMode = ops::PadParameters::Mode;

bool is_padded(ops::PadWidths widths) { return widths.before != 0 || widths.after != 0; }

// Returns the view without the padding of the axes before `end`.
StridedView without_borders(StridedView view, std::span<const ops::PadWidths> widths, std::size_t end) {
  for (std::size_t axis = 0; axis < end; ++axis) {
    const auto [before, after] = widths[axis];
    if (is_padded(widths[axis])) view = view.sliced(axis, before, view.size(axis) - before - after);
  }
  return view;
}

Padder::Element pad_value(const KernelSpec& spec) {
  if (spec.code != OperationCode::kPadV2) return Padder::zero_of(spec.outputs[0]);
  const OperandView& value = spec.inputs[2];
  // An 8-bit tensor takes its padding value from an int32 scalar, which is already quantised.
  if (value.code() == OperandCode::kInt32) return {static_cast<std::byte>(value.integer())};
  Padder::Element element{};
  std::memcpy(element.data(), value.data, value.type->element_bytes());
  return element;
}

Result<Kernel> make_pad(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(padding, ops::PadParameters::decode(spec));
  const Padder pad(StridedView(spec.inputs[0].dimensions()), StridedView(spec.outputs[0].dimensions), padding,
                   movement::element_bytes(spec), pad_value(spec));
  return [pad](const KernelCall& call) {
    pad(call.inputs[0].data, call.outputs[0]);
    return Status();
  };
}

}  // namespace

Padder::Element Padder::zero_of(const OperandType& type) { return {static_cast<std::byte>(type.zero_point)}; }

// Inner axes are padded first, so that the border of an outer axis can mirror rows that are already complete.
Padder::Padder(const StridedView& from, const StridedView& to, const ops::PadParameters& padding,
               std::size_t element_bytes, Element fill)
    : middle_(from, without_borders(to, padding.widths, padding.widths.size()), element_bytes),
      mirrors_(padding.mode != PadMode::kConstant),
      fill_(fill) {
  // Reflection does not repeat the element at the edge, whereas symmetric padding does.
  const std::ptrdiff_t skip = padding.mode == PadMode::kReflect ? 1 : 0;
  for (std::size_t axis = padding.widths.size(); axis-- > 0;) {
    if (!is_padded(padding.widths[axis])) continue;
    const StridedView rows = without_borders(to, padding.widths, axis);
    const auto add_border = [&](std::ptrdiff_t begin, std::size_t width, std::ptrdiff_t mirrored_from) {
      if (width == 0) return;
      const StridedView border = rows.sliced(axis, begin, width);
      borders_.emplace_back(mirrors_ ? rows.sliced(axis, mirrored_from, width, -1) : border.uniform(), border,
                            element_bytes);
    };
    const auto [before, after] = padding.widths[axis];
    const std::ptrdiff_t end = rows.size(axis) - after;
    add_border(0, before, 2 * std::ptrdiff_t{before} - 1 + skip);
    add_border(end, after, end - 1 - skip);
  }
}

void Padder::operator()(const std::byte* from, std::byte* to) const {
  middle_(from, to);
  for (const StridedCopy& border : borders_) border(mirrors_ ? to : fill_.data(), to);
}

void movement::add_padding(KernelMakers& all) {
  all[OperationCode::kPad] = all[OperationCode::kPadV2] = all[OperationCode::kMirrorPad] = make_pad;
}

}  // namespace nnemu::cpu
