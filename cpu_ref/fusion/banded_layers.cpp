#include "cpu_ref/fusion/banded_layers.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "cpu_ref/buffer.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {
namespace {

// This leaves most of a second-level cache for the weights, and for the first input and the last output.
constexpr std::size_t kRingBytes = 128 << 10;

bool reads_only_its_line(const ops::WindowAxis& window) {
  return window.taps == 1 && window.stride == 1 && window.padding == 0;
}

// Returns where a whole image would start for `line` to have its place in a ring. That may be outside any
// buffer.
std::byte* origin_for(std::byte* ring, std::size_t ring_lines, std::size_t line, std::size_t line_bytes) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(ring) -
                                      line / ring_lines * ring_lines * line_bytes);
}

}  // namespace

BandedLayers::BandedLayers(std::vector<FusedLayer> layers)
    : layers_(std::move(layers)), rings_(layers_.size() - 1) {
  constexpr std::size_t kLongestBand = 16;
  while (band_ < kLongestBand && plan_rings(band_ + 1) <= kRingBytes) ++band_;
  ring_bytes_ = plan_rings(band_);
  for (const FusedLayer& layer : layers_) {
    scratch_bytes_ = std::max(scratch_bytes_, ring_bytes_ + layer.gemm.line_scratch_bytes());
    work_ += layer.gemm.work();
  }
}

// Makes each ring long enough for all the lines that the next layer can ask for at once. Returns their size.
std::size_t BandedLayers::plan_rings(std::size_t band) {
  std::size_t bytes = 0;
  for (std::size_t layer = rings_.size(); layer-- > 0;) {
    const FusedLayer& reader = layers_[layer + 1];
    const ops::WindowAxis& window = reader.vertical.window;
    const auto all = static_cast<std::size_t>(reader.vertical.inputs);
    band = std::min<std::size_t>((band - 1) * window.stride + window.extent(), all);
    rings_[layer] = {reads_only_its_line(window) || reader.gemm.can_read_ring() ? band : all, bytes};
    bytes += aligned_size(rings_[layer].lines * line_bytes(layer));
  }
  return bytes;
}

void BandedLayers::operator()(std::byte* output, Scratch& scratch) const {
  const auto lines = static_cast<std::size_t>(layers_.back().vertical.outputs);
  const std::size_t parts = std::min(parts_for(work_), lines);
  const std::size_t counters = aligned_size(layers_.size() * sizeof(std::size_t)) / sizeof(std::size_t);
  auto* const buffers = scratch.take<std::byte>(parts * scratch_bytes_);
  auto* const next = scratch.take<std::size_t>(parts * counters);
  // Each thread computes for itself the few lines that it shares with its neighbours.
  run_parts(parts, [&](Part part) {
    const Progress progress{
        buffers + part.index * scratch_bytes_, output, {next + part.index * counters, layers_.size()}};
    std::ranges::fill(progress.next, 0);
    progress.next.back() = part.begin(lines);
    while (progress.next.back() < part.end(lines))
      compute_up_to(rings_.size(), std::min(progress.next.back() + band_, part.end(lines)), progress);
  });
}

void BandedLayers::compute_up_to(std::size_t index, std::size_t end, const Progress& progress) const {
  const FusedLayer& layer = layers_[index];
  const ops::WindowAxis& window = layer.vertical.window;
  std::size_t& next = progress.next[index];
  if (next >= end) return;
  if (index > 0) {
    const auto input_line = [&](std::size_t line, std::int64_t distance) -> std::size_t {
      const std::int64_t start = static_cast<std::int64_t>(line) * window.stride - window.padding;
      return std::clamp<std::int64_t>(start + distance, 0, layer.vertical.inputs);
    };
    progress.next[index - 1] = std::max(progress.next[index - 1], input_line(next, 0));
    compute_up_to(index - 1, input_line(end - 1, window.extent()), progress);
  }

  while (next < end) {
    Gemm::Lines lines{.first = next, .end = end};
    // The GEMM needs these lines to be contiguous, so it stops where the ring wraps around.
    const auto contiguous_in = [&](std::size_t ring) {
      const auto [length, offset] = rings_[ring];
      lines.end = std::min(lines.end, (next / length + 1) * length);
      return origin_for(progress.scratch + offset, length, next, line_bytes(ring));
    };
    const std::byte* input = layer.input->data;
    if (index > 0 && reads_only_its_line(window) && next < static_cast<std::size_t>(layer.vertical.inputs)) {
      input = contiguous_in(index - 1);
    } else if (index > 0) {
      input = progress.scratch + rings_[index - 1].offset;
      lines.input_ring = rings_[index - 1].lines;
    }
    std::byte* const output = index < rings_.size() ? contiguous_in(index) : progress.output;
    layer.gemm.run_lines(layer.buffers(input, output), lines, progress.scratch + ring_bytes_);
    next = lines.end;
  }
}

}  // namespace nnemu::cpu
