#include "cpu_ref/elementwise/broadcast.h"

#include <algorithm>
#include <cstring>

#include "cpu_ref/math/element_type.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {
namespace {

// Adjacent dimensions that are merged into one, because each input is broadcast along either all or none of
// them.
struct MergedAxis {
  std::size_t length = 1;
  // The strides count elements, and are 0 for an input that is broadcast along this axis.
  std::size_t a_stride = 0;
  std::size_t b_stride = 0;
};

std::size_t dimension_from_end(const Dimensions& dimensions, std::size_t back) {
  return back < dimensions.size() ? dimensions[dimensions.size() - 1 - back] : 1;
}

// Returns the merged dimensions, innermost first. There are always at least two.
std::vector<MergedAxis> merge_axes(const Dimensions& a, const Dimensions& b) {
  std::vector<MergedAxis> axes;
  std::size_t a_stride = 1;
  std::size_t b_stride = 1;
  for (std::size_t back = 0; back < std::max(a.size(), b.size()); ++back) {
    const std::size_t a_size = dimension_from_end(a, back);
    const std::size_t b_size = dimension_from_end(b, back);
    const MergedAxis next{std::max(a_size, b_size), a_size > 1 ? a_stride : 0, b_size > 1 ? b_stride : 0};
    a_stride *= a_size;
    b_stride *= b_size;
    if (next.length == 1) continue;
    if (!axes.empty() && (axes.back().a_stride == 0) == (next.a_stride == 0) &&
        (axes.back().b_stride == 0) == (next.b_stride == 0)) {
      axes.back().length *= next.length;
    } else {
      axes.push_back(next);
    }
  }
  if (axes.size() < 2) axes.resize(2);
  return axes;
}

template <class T>
void spread_elements(const T* from, std::size_t rows, std::size_t columns, T* to) {
  for (std::size_t column = 0; column < columns; ++column) {
    for (std::size_t row = 0; row < rows; ++row) to[row * columns + column] = from[row];
  }
}

class BroadcastKernel {
 public:
  BroadcastKernel(const OperationView& operation, BlockLoop loop)
      : loop_(std::move(loop)),
        axes_(merge_axes(operation.inputs[0].dimensions(), operation.inputs[1].dimensions())),
        input_bytes_(operation.inputs[0].type->element_bytes()),
        output_bytes_(operation.outputs[0].element_bytes()),
        a_{nullptr, axes_[1].a_stride, axes_[0].a_stride != 0},
        b_{nullptr, axes_[1].b_stride, axes_[0].b_stride != 0},
        rows_(axes_[1].length),
        columns_(axes_[0].length),
        joins_rows_(rows_ >= 4 * kJoinedRows && columns_ * (a_.moves && b_.moves ? 1 : 16) < kLongRow) {}

  Status operator()(const KernelCall& call) const {
    const Pointers start{call.inputs[0].data, call.inputs[1].data, call.outputs[0]};
    const std::size_t results = rows_ * columns_;
    const std::size_t parts = axes_.size() == 2 ? parts_for(results / 2) : 1;
    std::byte* const tiles = joins_rows_ ? call.scratch.take<std::byte>(parts * 2 * tile_bytes()) : nullptr;
    if (axes_.size() > 2) {
      visit(axes_.size() - 1, start, tiles);
    } else {
      run_parts(parts, [&](Part part) {
        run(start, part, joins_rows_ ? tiles + part.index * 2 * tile_bytes() : nullptr);
      });
    }
    return {};
  }

 private:
  // A SIMD loop is inefficient on short rows, so this many are joined. They fill whole vectors at any row
  // length.
  static constexpr std::size_t kJoinedRows = 32;
  // Rows of this length are not joined. If single elements must be repeated to join them, which costs more,
  // the threshold is a 16th of this.
  static constexpr std::size_t kLongRow = 256;

  struct Pointers {
    const std::byte* a;
    const std::byte* b;
    std::byte* output;
  };

  std::size_t tile_bytes() const { return kJoinedRows * columns_ * input_bytes_; }

  // Computes one outer dimension and returns the end of the output that it wrote. Each dimension at least
  // doubles the output size, so the recursion is shallow.
  std::byte* visit(std::size_t level, Pointers pointers, std::byte* tiles) const {
    if (level == 1) {
      run(pointers, {}, tiles);
      return pointers.output + rows_ * columns_ * output_bytes_;
    }
    const MergedAxis& axis = axes_[level];
    for (std::size_t i = 0; i < axis.length; ++i) {
      pointers.output = visit(level - 1,
                              {pointers.a + i * axis.a_stride * input_bytes_,
                               pointers.b + i * axis.b_stride * input_bytes_, pointers.output},
                              tiles);
    }
    return pointers.output;
  }

  // Computes a share of the rows, or of the columns if there is only one row.
  void run(Pointers pointers, Part part, std::byte* tiles) const {
    const bool is_one_row = rows_ == 1;
    const std::size_t total = is_one_row ? columns_ : rows_;
    const std::size_t first = part.begin(total);
    const std::size_t count = part.end(total) - first;
    pointers.a += first * (is_one_row ? a_.moves : a_.row_stride) * input_bytes_;
    pointers.b += first * (is_one_row ? b_.moves : b_.row_stride) * input_bytes_;
    pointers.output += first * (is_one_row ? 1 : columns_) * output_bytes_;
    if (joins_rows_) return run_joined(pointers, count, tiles);
    loop_({{pointers.a, a_.row_stride, a_.moves},
           {pointers.b, b_.row_stride, b_.moves},
           pointers.output,
           is_one_row ? 1 : count,
           is_one_row ? count : columns_});
  }

  void run_joined(const Pointers& pointers, std::size_t all_rows, std::byte* tiles) const {
    for (std::size_t first = 0; first < all_rows; first += kJoinedRows) {
      const std::size_t rows = std::min(kJoinedRows, all_rows - first);
      loop_({.a = {joined(a_, pointers.a, first, rows, tiles)},
             .b = {joined(b_, pointers.b, first, rows, tiles + tile_bytes())},
             .output = pointers.output + first * columns_ * output_bytes_,
             .columns = rows * columns_});
    }
  }

  // Returns some rows of an operand as one contiguous run. A broadcast operand is expanded into `tile`. If
  // all its rows are the same, the tile is filled only when `first` is 0, and later calls reuse it.
  const std::byte* joined(const Block::Operand& operand, const std::byte* data, std::size_t first,
                          std::size_t rows, std::byte* tile) const {
    data += first * operand.row_stride * input_bytes_;
    if (operand.moves && operand.row_stride != 0) return data;
    if (!operand.moves) {
      with_element_size(input_bytes_, [&]<class T>() {
        spread_elements(reinterpret_cast<const T*>(data), rows, columns_, reinterpret_cast<T*>(tile));
      });
    } else if (first == 0) {
      const std::size_t row_bytes = columns_ * input_bytes_;
      for (std::size_t row = 0; row < kJoinedRows; ++row)
        std::memcpy(tile + row * row_bytes, data, row_bytes);
    }
    return tile;
  }

  BlockLoop loop_;
  std::vector<MergedAxis> axes_;
  std::size_t input_bytes_;
  std::size_t output_bytes_;
  Block::Operand a_;
  Block::Operand b_;
  std::size_t rows_;
  std::size_t columns_;
  bool joins_rows_;
};

}  // namespace

Kernel broadcast(const OperationView& operation, BlockLoop loop) {
  return BroadcastKernel(operation, std::move(loop));
}

}  // namespace nnemu::cpu
