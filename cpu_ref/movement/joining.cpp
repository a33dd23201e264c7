// The kernels of CONCATENATION, PACK and SPLIT.

#include <cmath>
#include <memory>
#include <vector>

#include "cpu_ref/math/byte_table.h"
#include "cpu_ref/movement/groups.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::cpu::movement {
namespace {

// Returns the table that converts values from one quantisation to another. Signed values are processed as
// unsigned ones that are 128 higher, which determines how halves round.
ByteTable requantizing_table(const OperandType& from, const OperandType& to) {
  const int lift = from.code == OperandCode::kTensorQuant8AsymmSigned ? 128 : 0;
  const float ratio = from.scale * (1 / to.scale);
  const float bias = -static_cast<float>(from.zero_point + lift) * ratio;
  ByteTable::Entries table;
  for (int value = 0; value < std::ssize(table); ++value) {
    const float result =
        std::round(static_cast<float>(value) * ratio + bias) + static_cast<float>(to.zero_point + lift);
    table[value ^ lift] = static_cast<int>(std::fmin(std::fmax(result, 0.0F), 255.0F)) ^ lift;
  }
  return ByteTable(table);
}

// The part of the output that one input fills.
struct JoinedPart {
  std::size_t input;
  StridedCopy copy;
  std::shared_ptr<const ByteTable> table;  // It is null if the input has the same quantisation as the output.

  void write(const KernelCall& call) const {
    const auto* bytes = call.input<std::uint8_t>(input);
    if (!table) return copy(bytes, call.outputs[0]);
    const std::size_t count = call.inputs[input].elements();
    auto* converted = call.scratch.take<std::uint8_t>(count);
    table->apply(bytes, converted, count);
    copy(converted, call.outputs[0]);
  }
};

// Returns a contiguous view shaped like a view_around(), but with `count` positions along its middle axis.
StridedView part_view(const StridedView& whole, std::size_t count) {
  return StridedView(Dimensions{static_cast<std::uint32_t>(whole.size(0)), static_cast<std::uint32_t>(count),
                                static_cast<std::uint32_t>(whole.size(2))});
}

Result<Kernel> make_join(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(along, ops::MovementAxis::decode(spec));
  const OperandType& output = spec.outputs[0];
  const StridedView whole = view_around(output.dimensions, along.axis);
  std::vector<JoinedPart> parts;
  std::size_t position = 0;
  for (std::size_t index = 0; index < spec.inputs.size(); ++index) {
    const OperandType& input = *spec.inputs[index].type;
    if (!input.is_tensor() || input.elements() == 0) continue;
    const std::size_t count = spec.code == OperationCode::kPack ? 1 : input.dimensions[along.axis];
    parts.push_back(
        {index, {part_view(whole, count), whole.sliced(1, position, count), element_bytes(spec)}});
    if (is_quantized(input.code) && !input.same_elements(output))
      parts.back().table = std::make_shared<const ByteTable>(requantizing_table(input, output));
    position += count;
  }
  return [parts = std::move(parts)](const KernelCall& call) {
    for (const JoinedPart& part : parts) part.write(call);
    return Status();
  };
}

Result<Kernel> make_split(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(along, ops::MovementAxis::decode(spec));
  const StridedView whole = view_around(spec.inputs[0].dimensions(), along.axis);
  const std::size_t count = spec.outputs[0].dimensions[along.axis];
  const StridedCopy copy(whole.sliced(1, 0, count), part_view(whole, count), element_bytes(spec));
  return [copy, step = count * whole.size(2) * element_bytes(spec)](const KernelCall& call) {
    for (std::size_t part = 0; part < call.outputs.size(); ++part)
      copy(call.inputs[0].data + part * step, call.outputs[part]);
    return Status();
  };
}

}  // namespace

void add_joining(KernelMakers& all) {
  all[OperationCode::kConcatenation] = all[OperationCode::kPack] = make_join;
  all[OperationCode::kSplit] = make_split;
}

}  // namespace nnemu::cpu::movement
