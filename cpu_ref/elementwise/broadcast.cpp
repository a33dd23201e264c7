#include "cpu_ref/elementwise/broadcast.h"

#include <algorithm>
#include <cstring>

#include "cpu_ref/math/element_type.h"

namespace nnemu::cpu {
namespace {

// A run of neighbouring dimensions along which each input either moves throughout or stands still throughout.
struct Stretch {
  std::size_t length = 1;
  std::size_t a_stride = 0;
  std::size_t b_stride = 0;
};

std::size_t dimension_from_end(const Dimensions& dimensions, std::size_t back) {
  return back < dimensions.size() ? dimensions[dimensions.size() - 1 - back] : 1;
}

// Innermost first. There are at least two.
std::vector<Stretch> find_stretches(const Dimensions& a, const Dimensions& b) {
  std::vector<Stretch> stretches;
  std::size_t a_stride = 1;
  std::size_t b_stride = 1;
  for (std::size_t back = 0; back < std::max(a.size(), b.size()); ++back) {
    const std::size_t a_size = dimension_from_end(a, back);
    const std::size_t b_size = dimension_from_end(b, back);
    const Stretch next{std::max(a_size, b_size), a_size > 1 ? a_stride : 0, b_size > 1 ? b_stride : 0};
    a_stride *= a_size;
    b_stride *= b_size;
    if (next.length == 1) continue;
    if (!stretches.empty() && (stretches.back().a_stride == 0) == (next.a_stride == 0) &&
        (stretches.back().b_stride == 0) == (next.b_stride == 0)) {
      stretches.back().length *= next.length;
    } else {
      stretches.push_back(next);
    }
  }
  if (stretches.size() < 2) stretches.resize(2);
  return stretches;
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
        stretches_(find_stretches(operation.inputs[0].dimensions(), operation.inputs[1].dimensions())),
        input_bytes_(operation.inputs[0].type->element_bytes()),
        output_bytes_(operation.outputs[0].element_bytes()),
        a_{nullptr, stretches_[1].a_stride, stretches_[0].a_stride != 0},
        b_{nullptr, stretches_[1].b_stride, stretches_[0].b_stride != 0},
        rows_(stretches_[1].length),
        columns_(stretches_[0].length),
        joins_rows_(rows_ >= 4 * kJoinedRows && columns_ * (a_.moves && b_.moves ? 1 : 16) < kLongRow) {}

  Status operator()(const KernelCall& call) const {
    const Place start{call.inputs[0].data, call.inputs[1].data, call.outputs[0]};
    if (stretches_.size() == 2 && !joins_rows_) {
      run(start);
    } else {
      visit(stretches_.size() - 1, start, call.scratch.take<std::byte>(joins_rows_ ? 2 * tile_bytes() : 0));
    }
    return {};
  }

 private:
  // Short rows waste most of a vector loop's time. This many of any length make whole vectors.
  static constexpr std::size_t kJoinedRows = 32;
  // A row that needs no joining. Writing out single elements is dearer, and pays only for a 16th of this.
  static constexpr std::size_t kLongRow = 256;

  struct Place {
    const std::byte* a;
    const std::byte* b;
    std::byte* output;
  };

  std::size_t tile_bytes() const { return kJoinedRows * columns_ * input_bytes_; }

  // Returns the end of what it wrote. Each stretch at least doubles the output, so the recursion is shallow.
  std::byte* visit(std::size_t level, Place place, std::byte* tiles) const {
    if (level == 1) {
      joins_rows_ ? run_joined(place, tiles) : run(place);
      return place.output + rows_ * columns_ * output_bytes_;
    }
    const Stretch& stretch = stretches_[level];
    for (std::size_t i = 0; i < stretch.length; ++i) {
      place.output = visit(level - 1,
                           {place.a + i * stretch.a_stride * input_bytes_,
                            place.b + i * stretch.b_stride * input_bytes_, place.output},
                           tiles);
    }
    return place.output;
  }

  void run(const Place& place) const {
    loop_({{place.a, a_.row_stride, a_.moves},
           {place.b, b_.row_stride, b_.moves},
           place.output,
           rows_,
           columns_});
  }

  void run_joined(const Place& place, std::byte* tiles) const {
    for (std::size_t first = 0; first < rows_; first += kJoinedRows) {
      const std::size_t rows = std::min(kJoinedRows, rows_ - first);
      loop_({.a = {joined(a_, place.a, first, rows, tiles)},
             .b = {joined(b_, place.b, first, rows, tiles + tile_bytes())},
             .output = place.output + first * columns_ * output_bytes_,
             .columns = rows * columns_});
    }
  }

  // Some rows of an operand, end to end. Those of one that is broadcast are written out in `tile`.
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
  std::vector<Stretch> stretches_;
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
