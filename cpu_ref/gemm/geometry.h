#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/operations/image/window.h"

// Every convolution and matrix multiplication is computed as one kind of GEMM. A window slides over a plane
// of pixels, and its contents are multiplied by a matrix of weights to give an output pixel with one value
// for each column. The operations differ only in memory layout, which these structs describe. A `step` is a
// stride in elements.
namespace nnemu::cpu {

// The window's movement along one spatial axis. Positions outside the input read as zero.
struct SpatialAxis {
  ops::WindowAxis window;
  // The number of input and output positions along this axis.
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;
  std::ptrdiff_t input_step = 0;
  std::ptrdiff_t weight_step = 0;
  std::ptrdiff_t output_step = 0;

  // Returns the distance from the start of the first window to the end of the last.
  std::int64_t reach() const { return (outputs - 1) * window.stride + window.extent(); }
  bool stays_inside() const { return window.padding == 0 && reach() <= inputs; }
};

// The values of an input pixel that are summed over. With the window's taps they form the GEMM's K dimension.
struct Depth {
  std::size_t size = 1;
  std::ptrdiff_t input_step = 1;
  std::ptrdiff_t weight_step = 1;
};

// The values of an output pixel, which are contiguous. They form the GEMM's N dimension.
struct Columns {
  std::size_t size = 1;
  std::ptrdiff_t weight_step = 1;
  // If this is not 0, the GEMM is depthwise: its depth is 1, and each input channel feeds this many columns.
  std::size_t per_channel = 0;
};

// The offsets of the weight matrices.
struct Matrices {
  std::size_t count = 1;
  std::size_t first = 0;
  std::size_t step = 0;
};

// The offsets of one plane and the matrix that multiplies it. A plane is an image, or a group of its
// channels.
struct Plane {
  std::size_t input = 0;
  std::size_t output = 0;
  // The index of the weight matrix. `input` and `output` are offsets in elements.
  std::size_t matrix = 0;
  std::size_t channel = 0;  // The index of the first column's bias and scale.

  bool operator==(const Plane&) const = default;
};

// Evenly spaced planes, such as the images of a batch.
struct PlaneSeries {
  std::size_t count = 1;
  Plane step;
};

// A two-level series of planes. They are not stored as a list, because broadcasting two small tensors can
// produce billions.
struct Planes {
  Plane first;
  PlaneSeries outer;
  PlaneSeries inner;

  std::size_t count() const { return outer.count * inner.count; }

  Plane at(std::size_t i, std::size_t j) const {
    const auto place = [&](std::size_t Plane::* field) {
      return first.*field + i * outer.step.*field + j * inner.step.*field;
    };
    return {place(&Plane::input), place(&Plane::output), place(&Plane::matrix), place(&Plane::channel)};
  }

  Plane last() const { return at(outer.count - 1, inner.count - 1); }
};

struct GemmGeometry {
  SpatialAxis vertical;
  SpatialAxis horizontal;
  Depth depth;
  Columns columns;
  Matrices matrices;
  Planes planes;

  bool is_depthwise() const { return columns.per_channel != 0; }

  // Returns true if each plane's pixels follow one another in the output, which an epilogue needs.
  bool has_dense_output() const {
    const auto size = static_cast<std::ptrdiff_t>(columns.size);
    return (horizontal.outputs == 1 || horizontal.output_step == size) &&
           vertical.output_step == horizontal.outputs * size;
  }

  // Describes the multiplication of [rows, depth] by the transpose of [columns, depth].
  static GemmGeometry of_matrices(std::size_t rows, std::size_t depth, std::size_t columns) {
    const auto count = static_cast<std::int64_t>(rows);
    return {.vertical = {.inputs = count,
                         .outputs = count,
                         .input_step = static_cast<std::ptrdiff_t>(depth),
                         .output_step = static_cast<std::ptrdiff_t>(columns)},
            .depth = {.size = depth},
            .columns = {.size = columns, .weight_step = static_cast<std::ptrdiff_t>(depth)}};
  }
};

}  // namespace nnemu::cpu
