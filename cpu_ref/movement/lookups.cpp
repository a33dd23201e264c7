// Operations that pick rows by index or by key.

#include <algorithm>
#include <cstring>

#include "cpu_ref/movement/groups.h"
#include "cpu_ref/movement/indices.h"
#include "cpu_ref/strided/run_copier.h"
#include "runtime/operations/movement/movement.h"

namespace nnemu::cpu::movement {
namespace {

// Treats the values as `tables` tables of `rows` rows, and gathers the same rows from each.
struct GatherKernel {
  std::size_t values_input;
  std::size_t indices_input;
  std::string_view indices_name;
  std::size_t tables;
  std::size_t rows;
  std::size_t row_bytes;

  Status operator()(const KernelCall& call) const {
    const std::span indices(call.input<std::int32_t>(indices_input), call.inputs[indices_input].elements());
    NNEMU_TRY(check_indices(indices, rows, indices_name));
    with_run_copier(row_bytes, [&, shape = *this, indices](auto copy_row) {
      const std::byte* from = call.inputs[values_input].data;
      std::byte* to = call.outputs[0];
      for (std::size_t table = 0; table < shape.tables; ++table, from += shape.rows * shape.row_bytes) {
#pragma GCC unroll 4
        for (const std::size_t index : indices) {
          copy_row(from + index * shape.row_bytes, to);
          to += shape.row_bytes;
        }
      }
    });
    return {};
  }
};

Result<Kernel> make_gather(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(along, ops::MovementAxis::decode(spec));
  const StridedView view = view_around(spec.inputs[0].dimensions(), along.axis);
  return GatherKernel{0, 2, "indices", view.size(0), view.size(1), view.size(2) * element_bytes(spec)};
}

std::size_t bytes_per_row(const OperandView& values) { return values.type->bytes() / values.dimension(0); }

Result<Kernel> make_embedding_lookup(const KernelSpec& spec) {
  const OperandView& values = spec.inputs[1];
  return GatherKernel{1, 0, "ids", 1, values.dimension(0), bytes_per_row(values)};
}

// The inputs are the keys to look up, the table's keys and the table's rows. Output 1 says which keys were
// found. If the table's keys are not sorted the binary search may miss, as on Android, but it never reads out
// of bounds.
Status look_up_keys(const KernelCall& call) {
  const std::span wanted(call.input<std::int32_t>(0), call.inputs[0].elements());
  const std::span keys(call.input<std::int32_t>(1), call.inputs[1].elements());
  const std::size_t row_bytes = bytes_per_row(call.inputs[2]);
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    const auto found = std::ranges::lower_bound(keys, wanted[index]);
    const bool hit = found != keys.end() && *found == wanted[index];
    std::byte* row = call.outputs[0] + index * row_bytes;
    if (hit) {
      std::memcpy(row, call.inputs[2].data + (found - keys.begin()) * row_bytes, row_bytes);
    } else {
      std::memset(row, 0, row_bytes);
    }
    call.output<std::uint8_t>(1)[index] = hit ? 1 : 0;
  }
  return {};
}

}  // namespace

void add_lookups(KernelMakers& all) {
  all[OperationCode::kGather] = make_gather;
  all[OperationCode::kEmbeddingLookup] = make_embedding_lookup;
  all[OperationCode::kHashtableLookup] = [](const KernelSpec&) -> Result<Kernel> { return look_up_keys; };
}

}  // namespace nnemu::cpu::movement
