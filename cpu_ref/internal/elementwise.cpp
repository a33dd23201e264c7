#include "runtime/operations/internal/elementwise.h"
#include <numeric>
#include <optional>
#include <utility>
#include <vector>
#include "cpu_ref/elementwise/binary_loops.h"
#include "cpu_ref/elementwise/map_kernel.h"
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/functions.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/math/byte_table.h"

namespace nnemu::cpu::internal {
namespace {

using op::BinaryFunction;
using op::UnaryFunction;

// Builds a lookup table, because a function of 8-bit values has only 256 results.
ByteTable tabulate(const op::UnaryParameters& unary, const OperandType& input, const OperandType& output) {
  const OperandType reals{OperandCode::kTensorFloat32};
  ByteTable::Entries entries;
  std::iota(entries.begin(), entries.end(), 0);
  std::vector<float> values(entries.size());
  auto* const entry_bytes = reinterpret_cast<std::byte*>(entries.data());
  auto* const value_bytes = reinterpret_cast<std::byte*>(values.data());
  element_converter(input, reals)(entry_bytes, value_bytes, entries.size());
  unary_loop<float>(unary)(values.data(), values.data(), values.size());
  element_converter(reals, output)(value_bytes, entry_bytes, entries.size());
  return ByteTable(entries);
}

Result<Kernel> make_unary(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(function, arguments.choice<UnaryFunction>(1));
  const op::UnaryParameters unary{function, arguments.real(2), arguments.real(3)};
  const OperandType& input = *spec.inputs[0].type;
  std::optional<ByteTable> table;
  // The only function of booleans is kNot.
  if (input.code == OperandCode::kTensorBool8)
    table = ByteTable::of<std::uint8_t>([](std::uint8_t x) { return x == 0; });
  if (is_quantized_byte(input) && is_quantized_byte(spec.outputs[0]))
    table = tabulate(unary, input, spec.outputs[0]);
  if (table) {
    return map_kernel<std::uint8_t, std::uint8_t>(
        spec, [table = *table](auto... buffers) { table.apply(buffers...); });
  }
  return via_wide_numbers([&](const KernelSpec& wide) {
    return with_wide_number(wide.outputs[0].code,
                            [&]<class T>() { return map_kernel<T, T>(wide, unary_loop<T>(unary)); });
  })(spec);
}

// Returns null for a function that has no vector loop.
BlockLoop vector_binary_loop(BinaryFunction function) {
  using enum BinaryFunction;
  if (const std::optional<OperationCode> code = nnapi_equivalent(function))
    return unclamped_float_loop(*code);
  if (function != kSquaredDifference) return nullptr;
  return [subtract = unclamped_float_loop(OperationCode::kSub),
          square = unary_loop<float>({UnaryFunction::kSquare})](const Block& block) {
    subtract(block);
    auto* results = reinterpret_cast<float*>(block.output);
    square(results, results, block.rows * block.columns);
  };
}

Result<Kernel> make_binary(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(function, op::Arguments(spec).choice<BinaryFunction>(2));
  if (spec.outputs[0].code == OperandCode::kTensorFloat32) {
    if (function == BinaryFunction::kPower) {
      KernelSpec power = spec;
      power.code = OperationCode::kPow;
      return (*find_kernel_maker(power.code))(power);
    }
    if (BlockLoop loop = vector_binary_loop(function)) return broadcast(spec, std::move(loop));
  }
  return broadcast(spec, with_wide_number(spec.outputs[0].code, [&]<class T>() {
                     return element_by_element<T>(binary_operator<T>(function));
                   }));
}

Result<Kernel> make_compare(const KernelSpec& spec) {
  using enum op::Comparison;
  NNEMU_TRY_VALUE(comparison, op::Arguments(spec).choice<op::Comparison>(2));
  const ComparisonResults results{
      .less = comparison == kLess || comparison == kLessEqual || comparison == kNotEqual,
      .equal = comparison == kEqual || comparison == kLessEqual || comparison == kGreaterEqual,
      .greater = comparison == kGreater || comparison == kGreaterEqual || comparison == kNotEqual,
      .unordered = comparison == kNotEqual};
  // The result is labelled as a type that the adapter leaves alone, so that it is written directly.
  const OperandType unconverted[] = {{OperandCode::kBool}};
  KernelSpec outer = spec;
  outer.outputs = unconverted;
  return via_wide_numbers([&](const KernelSpec& wide) {
    if (wide.inputs[0].code() == OperandCode::kTensorFloat32)
      return broadcast(wide, float_comparison_loop(results));
    return broadcast(wide,
                     with_element<double, std::int64_t, std::uint64_t>(wide.inputs[0].code(), [&]<class T>() {
                       return element_by_element<T>([results](T a, T b) {
                         return a < b    ? results.less
                                : a > b  ? results.greater
                                : a == b ? results.equal
                                         : results.unordered;
                       });
                     }));
  })(outer);
}

// Reads an input of kSelect, which has either one element for each result or a single element for all of
// them.
class SelectInput {
 public:
  SelectInput(const KernelSpec& spec, std::size_t index)
      : index_(index),
        mask_(spec.inputs[index].elements() == 1 ? 0 : ~std::size_t{0}),
        count_(spec.outputs[0].elements()) {
    const OperandType& type = *spec.inputs[index].type;
    if (mask_ != 0 && type.elements() != count_)
      expansion_ = broadcasting_copy(type.dimensions, spec.outputs[0].dimensions, type.element_bytes());
  }

  template <class T>
  auto reader(const KernelCall& call) const {
    const T* data = call.input<T>(index_);
    if (expansion_) {
      T* expanded = call.scratch.take<T>(count_);
      (*expansion_)(data, expanded);
      data = expanded;
    }
    return [data, mask = mask_](std::size_t position) { return data[position & mask]; };
  }

 private:
  std::size_t index_;
  // It is ANDed with the position. For a single element it is 0, so that every position reads that element.
  std::size_t mask_;
  std::size_t count_;
  // It is set if the input has some other shape, and must be broadcast in full on each run.
  std::optional<StridedCopy> expansion_;
};

Result<Kernel> make_select(const KernelSpec& spec) {
  return with_element_size(spec.outputs[0].element_bytes(), [&]<class T>() -> Kernel {
    return [inputs = std::vector<SelectInput>{{spec, 0}, {spec, 1}, {spec, 2}},
            count = spec.outputs[0].elements()](const KernelCall& call) {
      const auto condition = inputs[0].template reader<std::uint8_t>(call);
      const auto a = inputs[1].template reader<T>(call);
      const auto b = inputs[2].template reader<T>(call);
      T* output = call.output<T>();
      for (std::size_t i = 0; i < count; ++i) {
        const T choices[] = {b(i), a(i)};  // A branch would be mispredicted on irregular masks.
        output[i] = choices[condition(i) != 0];
      }
      return Status();
    };
  });
}

}  // namespace

void add_elementwise(KernelMakers& all) {
  all[op::kUnary] = make_unary;
  all[op::kBinary] = via_wide_numbers(make_binary);
  all[op::kCompare] = make_compare;
  all[op::kSelect] = make_select;
}

}  // namespace nnemu::cpu::internal
