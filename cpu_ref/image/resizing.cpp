#include "runtime/operations/image/resizing.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "cpu_ref/adapters.h"
#include "cpu_ref/buffer.h"
#include "cpu_ref/families.h"
#include "cpu_ref/image/image_loops.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {
namespace {

// Returns the input position of each output along one axis. It computes in float32 to match Android.
std::vector<Interpolation> source_positions(OperationCode code, const ops::ResizeParameters& resize,
                                            std::uint32_t inputs, std::uint32_t outputs) {
  const std::uint32_t corner = resize.align_corners && outputs > 1 ? 1 : 0;
  const float step = static_cast<float>(inputs - corner) / static_cast<float>(outputs - corner);
  const float centre = resize.half_pixel ? 0.5F : 0;
  const auto inside = [&](float index) {
    return static_cast<std::uint32_t>(std::clamp<double>(index, 0, inputs - 1));
  };

  std::vector<Interpolation> positions(outputs);
  for (std::uint32_t output = 0; output < outputs; ++output) {
    const float position = (static_cast<float>(output) + centre) * step;
    Interpolation& source = positions[output];
    if (code == OperationCode::kResizeNearestNeighbor) {
      source.low = source.high = inside(resize.align_corners ? std::round(position) : std::floor(position));
      continue;
    }
    source.low = inside(std::floor(position - centre));
    source.high = inside(std::ceil(position - centre));
    source.weight = source.low == source.high ? 0 : position - centre - static_cast<float>(source.low);
  }
  return positions;
}

class Resizer {
 public:
  Resizer(const KernelSpec& spec, const ops::ResizeParameters& resize)
      : input_(resize.input),
        pixel_bytes_(input_.channels * spec.outputs[0].element_bytes()),
        rows_(source_positions(spec.code, resize, input_.height, resize.output.height)),
        columns_(source_positions(spec.code, resize, input_.width, resize.output.width)) {}

  void copy_nearest(const KernelCall& call) const {
    std::byte* to = call.outputs[0];
    const std::size_t line_bytes = columns_.size() * pixel_bytes_;
    for (std::size_t image = 0; image < input_.batches; ++image) {
      for (std::size_t y = 0; y < rows_.size(); ++y, to += line_bytes) {
        if (y > 0 && rows_[y].low == rows_[y - 1].low) {
          std::memcpy(to, to - line_bytes, line_bytes);
          continue;
        }
        const std::byte* from = input_line(call, image, rows_[y].low).data();
        for (std::size_t x = 0; x < columns_.size(); ++x)
          std::memcpy(to + x * pixel_bytes_, from + columns_[x].low * pixel_bytes_, pixel_bytes_);
      }
    }
  }

  void interpolate(const KernelCall& call, const BilinearLoops& loops) const {
    const std::size_t values = columns_.size() * input_.channels;
    const std::size_t lines = input_.batches * rows_.size();
    const std::size_t parts = parts_for(lines * values / 4);
    const std::size_t room = aligned_size((values + kLineSlack) * sizeof(float)) / sizeof(float);
    // Two buffers, for even and odd lines, hold any two adjacent lines, so no line is interpolated twice.
    float* const buffers = call.scratch.take<float>(parts * 2 * room);
    run_parts(parts, [&](Part part) {
      const std::byte* held[2] = {};
      for (std::size_t y = part.begin(lines); y < part.end(lines); ++y) {
        const auto stretch = [&](std::uint32_t line) {
          const std::span<const std::byte> from = input_line(call, y / rows_.size(), line);
          float* const stretched = buffers + (2 * part.index + line % 2) * room;
          if (std::exchange(held[line % 2], from.data()) != from.data())
            loops.stretch(from, columns_, input_.channels, stretched);
          return stretched;
        };
        const Interpolation& row = rows_[y % rows_.size()];
        loops.blend(stretch(row.low), stretch(row.high), row.weight, values,
                    call.outputs[0] + y * columns_.size() * pixel_bytes_);
      }
    });
  }

 private:
  std::span<const std::byte> input_line(const KernelCall& call, std::size_t image, std::size_t line) const {
    const std::size_t bytes = input_.width * pixel_bytes_;
    return {call.inputs[0].data + (image * input_.height + line) * bytes, bytes};
  }

  ops::ImageShape input_;
  std::size_t pixel_bytes_;
  std::vector<Interpolation> rows_;
  std::vector<Interpolation> columns_;
};

Result<Kernel> make_resize_nearest(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(resize, ops::ResizeParameters::decode(spec));
  return [resizer = Resizer(spec, resize)](const KernelCall& call) {
    resizer.copy_nearest(call);
    return Status();
  };
}

Result<Kernel> make_resize_bilinear(const KernelSpec& spec) {
  NNEMU_TRY_VALUE(resize, ops::ResizeParameters::decode(spec));
  const BilinearLoops loops = choose_bilinear_loops(spec.outputs[0].code);
  return [resizer = Resizer(spec, resize), loops](const KernelCall& call) {
    resizer.interpolate(call, loops);
    return Status();
  };
}

}  // namespace

void add_resizing(KernelMakers& all) {
  all[OperationCode::kResizeNearestNeighbor] = via_nhwc(make_resize_nearest);
  all[OperationCode::kResizeBilinear] = via_nhwc(via_float32(make_resize_bilinear));
}

}  // namespace nnemu::cpu
