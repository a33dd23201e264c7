#pragma once

#include <cstddef>
#include <cstdint>

#include "runtime/operations/image/window.h"

// Convolutions of every kind and matrix products are all one computation. A window slides over a plane of
// pixels, and what it sees is multiplied by a matrix of weights, giving a pixel with a value for each column.
// They differ only in where things lie in memory, which these structs describe. Steps count elements.
namespace nnemu::cpu {

// The window's way along one axis. Whatever it sees outside the input is zero.
struct SpatialAxis {
  ops::WindowAxis window;
  std::int64_t inputs = 1;
  std::int64_t outputs = 1;
  std::ptrdiff_t input_step = 0;
  std::ptrdiff_t weight_step = 0;
  std::ptrdiff_t output_step = 0;

  // How far the windows reach, from the start of the first to the end of the last.
  std::int64_t reach() const { return (outputs - 1) * window.stride + window.extent(); }
  bool stays_inside() const { return window.padding == 0 && reach() <= inputs; }
};

// The values of an input pixel that are summed over.
struct Depth {
  std::size_t size = 1;
  std::ptrdiff_t input_step = 1;
  std::ptrdiff_t weight_step = 1;
};

// The values of an output pixel, which lie side by side.
struct Columns {
  std::size_t size = 1;
  std::ptrdiff_t weight_step = 1;
  // If not 0, the product is depthwise: its depth is 1, and each run of this many columns reads the next
  // value of the input pixel.
  std::size_t per_channel = 0;
};

// Where the matrices of weights start.
struct Matrices {
  std::size_t count = 1;
  std::size_t first = 0;
  std::size_t step = 0;
};

// One plane to multiply by one matrix: an image of a batch, say, or a group of its channels.
struct Plane {
  std::size_t input = 0;
  std::size_t output = 0;
  std::size_t matrix = 0;
  std::size_t channel = 0;  // The first column's entry in the bias and the scales.
};

// Planes at even steps, such as the images of a batch.
struct PlaneSeries {
  std::size_t count = 1;
  Plane step;
};

// A series of series. They are not listed, since broadcasting can make billions from two small tensors.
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

  // [rows, depth] times the transpose of [columns, depth].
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
