#include "cpu_ref/gemm/packing.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "cpu_ref/math/element_type.h"
#include "runtime/core/format.h"

namespace nnemu::cpu {
namespace {

constexpr std::size_t kMostLanes = 16;

}  // namespace

WeightPacker::WeightPacker(const GemmGeometry& geometry, const OperandType& weights, const Format& format)
    : vertical_{geometry.vertical.window.taps, geometry.vertical.weight_step},
      horizontal_{geometry.horizontal.window.taps, geometry.horizontal.weight_step},
      depth_{static_cast<std::ptrdiff_t>(geometry.depth.size), geometry.depth.weight_step},
      columns_{static_cast<std::ptrdiff_t>(geometry.columns.size), geometry.columns.weight_step},
      matrices_(geometry.matrices),
      format_(format),
      panels_{geometry.columns.size * format_.fold, format_.layout.lanes},
      code_(weights.code),
      zero_point_(weights.element_bytes() == 1 ? weights.zero_point : 0),
      subtracted_(zero_point_),
      groups_lines_(geometry.is_depthwise()) {
  const WeightLayout& layout = format_.layout;
  NNEMU_ASSERT(layout.lanes <= kMostLanes);
  const std::int32_t middle = stores<std::uint8_t>(code_) ? 128 : 0;
  if (layout.element_bytes == 1 && zero_point_ != middle) {
    // Two signed bytes add up to anything from -256 to 254, and the largest difference is 255.
    if (groups_lines_) layers_ = zero_point_ == middle - 128 ? 3 : 2;
    if (!groups_lines_) subtracted_ = middle;
  }
  if (layout.element_bytes < kWordBytes)
    terms_bytes_ = aligned_size(std::max(panels_.columns, kMostLanes) * kWordBytes);
  if (format_.run_length == 0) return;
  const std::size_t runs = vertical_.size * horizontal_.size * depth_.size / format_.run_length;
  layer_size_ = layout.lanes * (groups_lines_ ? round_up(vertical_.size, layout.group) * horizontal_.size
                                              : runs * round_up(format_.run_length, layout.run_unit));
  panel_bytes_ = layers_ * layer_size_ * layout.element_bytes;
}

std::string WeightPacker::key() const {
  const WeightLayout& layout = format_.layout;
  return fmt::format("packed {}x{} {}x{} {}x{} {}x{}x{} {}x{}+{} {} {} {} {} {} {}x{}x{}/{}", vertical_.size,
                     vertical_.step, horizontal_.size, horizontal_.step, depth_.size, depth_.step,
                     format_.fold, columns_.size, columns_.step, matrices_.count, matrices_.step,
                     matrices_.first, static_cast<int>(code_), zero_point_, format_.input_zero_point,
                     format_.run_length, groups_lines_, layout.lanes, layout.group, layout.element_bytes,
                     layout.run_unit);
}

void WeightPacker::pack(const std::byte* weights, std::byte* packed) const {
  // Unused lanes and the padding of runs are not written below, so they are zeroed here.
  const bool has_gaps = panels_.width() < panels_.lanes || terms_bytes_ > 0;
  if (has_gaps && bytes() > 0) std::memset(packed, 0, bytes());
  with_element<float, std::int32_t, std::uint8_t, std::int8_t>(code_, [&]<class From>() {
    using Wide = std::conditional_t<sizeof(From) == 1, std::int16_t, From>;
    using Narrow = std::conditional_t<sizeof(From) == 1, std::int8_t, From>;
    for (std::size_t matrix = 0; matrix < matrices_.count; ++matrix, packed += matrix_bytes()) {
      const From* first = reinterpret_cast<const From*>(weights) + matrices_.first + matrix * matrices_.step;
      format_.layout.element_bytes == 1 ? pack_matrix<From, Narrow>(first, packed)
                                        : pack_matrix<From, Wide>(first, packed);
    }
  });
}

template <class Visit>
void WeightPacker::for_each_weight(const Visit& visit) const {
  const std::size_t lanes = format_.layout.lanes;
  const std::size_t group = format_.layout.group;
  const std::size_t within = group - 1;  // The size of a group is a power of two.
  const std::size_t run_length = format_.run_length;
  const std::size_t padding = round_up(run_length, format_.layout.run_unit) - run_length;
  std::size_t slot = 0;
  std::size_t left_in_run = run_length;
  for (std::ptrdiff_t y = 0; y < vertical_.size; ++y) {
    for (std::ptrdiff_t x = 0; x < horizontal_.size; ++x) {
      if (groups_lines_) slot = (y & ~within) * horizontal_.size + x * group + (y & within);
      const std::ptrdiff_t tap = y * vertical_.step + x * horizontal_.step;
      for (std::ptrdiff_t depth = 0; depth < depth_.size; ++depth, ++slot) {
        visit(tap + depth * depth_.step, (slot & ~within) * lanes + (slot & within));
        if (--left_in_run == 0) slot += padding, left_in_run = run_length;
      }
    }
  }
}

template <class From, class To>
void WeightPacker::pack_matrix(const From* weights, std::byte* packed) const {
  for (std::size_t panel = 0; panel < panels_.count() && panel_bytes_ > 0; ++panel) {
    pack_panel(weights, panels_.first_column(panel),
               reinterpret_cast<To*>(packed + terms_bytes_ + panel * panel_bytes_), packed);
  }
}

template <class From, class To>
void WeightPacker::pack_panel(const From* weights, std::size_t first_column, To* packed,
                              std::byte* terms) const {
  const std::size_t width = panels_.width();
  const std::size_t group = format_.layout.group;
  const From* columns[kMostLanes];
  for (std::size_t lane = 0; lane < width; ++lane) {
    const std::size_t column = first_column + lane;
    columns[lane] = weights + (format_.fold == 1 ? column : column % columns_.size) * columns_.step;
  }

  if constexpr (sizeof(To) == kWordBytes) {
    const bool is_contiguous = columns_.step == 1 && group == 1 && format_.fold == 1;
    for_each_weight([&](std::ptrdiff_t from, std::size_t to) {
      std::size_t lane = 0;
      for (; is_contiguous && lane + 4 <= width; lane += 4)
        std::memcpy(packed + to + lane, columns[0] + from + lane, 4 * kWordBytes);
      for (; lane < width; ++lane) packed[to + lane * group] = columns[lane][from];
    });
  } else {
    std::uint32_t sums[kMostLanes] = {};
    for_each_weight([&, zero_point = zero_point_, subtracted = subtracted_, layers = layers_](
                        std::ptrdiff_t from, std::size_t to) {
      for (std::size_t lane = 0; lane < width; ++lane) {
        std::int32_t rest = columns[lane][from] - subtracted;
        sums[lane] += columns[lane][from] - zero_point;
        for (std::size_t layer = 1; layer < layers; ++layer) {
          const std::int32_t part = std::clamp(rest, -128, 127);
          packed[layer * layer_size_ + to + lane * group] = static_cast<To>(part);
          rest -= part;
        }
        packed[to + lane * group] = static_cast<To>(rest);
      }
    });
    for (std::uint32_t& sum : sums) sum *= static_cast<std::uint32_t>(-format_.input_zero_point);
    std::memcpy(terms + first_column * kWordBytes, sums, width * kWordBytes);
  }
}

}  // namespace nnemu::cpu
