#include "cpu_ref/elementwise/broadcast.h"

#include <algorithm>
#include <cstring>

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

class BroadcastKernel {
 public:
  BroadcastKernel(const OperationView& operation, BlockLoop loop)
      : loop_(std::move(loop)),
        stretches_(find_stretches(operation.inputs[0].dimensions(), operation.inputs[1].dimensions())),
        input_bytes_(operation.inputs[0].type->element_bytes()),
        output_bytes_(operation.outputs[0].element_bytes()) {
    const Stretch& columns = stretches_[0];
    const Stretch& rows = stretches_[1];
    shape_ = {.a = {nullptr, rows.a_stride, columns.a_stride != 0},
              .b = {nullptr, rows.b_stride, columns.b_stride != 0},
              .rows = rows.length,
              .columns = columns.length};
    joins_rows_ = shape_.a.moves && shape_.b.moves && shape_.columns < kShortRow && shape_.rows >= 4 * kJoinedRows;
  }

  Status operator()(const KernelCall& call) const {
    Block block = shape_;
    block.a.data = call.inputs[0].data;
    block.b.data = call.inputs[1].data;
    block.output = call.outputs[0];
    if (stretches_.size() == 2 && !joins_rows_) {
      loop_(block);
      return {};
    }
    std::byte* tile = joins_rows_ ? call.scratch.take<std::byte>(kJoinedRows * block.columns * input_bytes_) : nullptr;
    visit(stretches_.size() - 1, block, tile);
    return {};
  }

 private:
  // Rows as short as a few channels waste most of a vector loop's time. This many make whole vectors.
  static constexpr std::size_t kShortRow = 64;
  static constexpr std::size_t kJoinedRows = 32;

  // Returns the end of what it wrote. Each stretch at least doubles the output, so the recursion is shallow.
  std::byte* visit(std::size_t level, Block block, std::byte* tile) const {
    if (level == 1) {
      joins_rows_ ? run_joined(block, tile) : loop_(block);
      return block.output + block.rows * block.columns * output_bytes_;
    }
    const Stretch& stretch = stretches_[level];
    for (std::size_t i = 0; i < stretch.length; ++i) {
      Block part = block;
      part.a.data += i * stretch.a_stride * input_bytes_;
      part.b.data += i * stretch.b_stride * input_bytes_;
      block.output = visit(level - 1, part, tile);
    }
    return block.output;
  }

  // One operand repeats a single row. With copies of it side by side, many rows become one.
  void run_joined(Block block, std::byte* tile) const {
    Block::Operand& repeated = block.a.row_stride == 0 ? block.a : block.b;
    Block::Operand& moving = block.a.row_stride == 0 ? block.b : block.a;
    const std::size_t row_bytes = block.columns * input_bytes_;
    std::memcpy(tile, repeated.data, row_bytes);
    for (std::size_t rows = 1; rows < kJoinedRows; rows *= 2) std::memcpy(tile + rows * row_bytes, tile, rows * row_bytes);
    repeated.data = tile;

    block.rows = shape_.rows / kJoinedRows;
    block.columns = moving.row_stride = shape_.columns * kJoinedRows;
    loop_(block);

    moving.data += block.rows * block.columns * input_bytes_;
    block.output += block.rows * block.columns * output_bytes_;
    block.rows = 1;
    block.columns = shape_.columns * (shape_.rows % kJoinedRows);
    if (block.columns > 0) loop_(block);
  }

  BlockLoop loop_;
  std::vector<Stretch> stretches_;
  std::size_t input_bytes_;
  std::size_t output_bytes_;
  Block shape_;
  bool joins_rows_ = false;
};

}  // namespace

Kernel broadcast(const OperationView& operation, BlockLoop loop) {
  return BroadcastKernel(operation, std::move(loop));
}

}  // namespace nnemu::cpu
