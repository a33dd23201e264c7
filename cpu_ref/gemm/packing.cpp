#include "cpu_ref/gemm/packing.h"

#include <cstring>

#include "cpu_ref/math/element_type.h"

namespace nnemu::cpu {

WeightPacker::WeightPacker(const GemmGeometry& geometry, const OperandType& weights, std::size_t run_length,
                           std::size_t lanes)
    : vertical_{geometry.vertical.window.taps, geometry.vertical.weight_step},
      horizontal_{geometry.horizontal.window.taps, geometry.horizontal.weight_step},
      depth_{static_cast<std::ptrdiff_t>(geometry.depth.size), geometry.depth.weight_step},
      column_step_(geometry.columns.weight_step),
      matrices_(geometry.matrices),
      panels_{geometry.columns.size, lanes},
      code_(weights.code),
      zero_point_(weights.zero_point),
      run_length_(run_length) {
  if (run_length == 0) return;
  const std::size_t runs = vertical_.size * horizontal_.size * depth_.size / run_length;
  panel_words_ = runs * (weights.element_bytes() == 1 ? (run_length + 1) / 2 : run_length) * lanes;
}

std::string WeightPacker::key() const {
  return fmt::format("packed {}x{} {}x{} {}x{} {}x{} {}x{}+{} {} {} {} {}", vertical_.size, vertical_.step,
                     horizontal_.size, horizontal_.step, depth_.size, depth_.step, panels_.columns,
                     column_step_, matrices_.count, matrices_.step, matrices_.first, static_cast<int>(code_),
                     zero_point_, run_length_, panels_.lanes);
}

void WeightPacker::pack(const std::byte* weights, std::byte* packed) const {
  // pack_panel() does not write unused lanes, or the second half of a run's last word, so those are zeroed
  // here.
  const bool has_gaps = panels_.width() < panels_.lanes || run_length_ % 2 != 0;
  if (has_gaps && bytes() > 0) std::memset(packed, 0, bytes());
  with_element<float, std::int32_t, std::uint8_t, std::int8_t>(code_, [&]<class From>() {
    using To = std::conditional_t<sizeof(From) == 1, std::int16_t, From>;
    for (std::size_t matrix = 0; matrix < matrices_.count; ++matrix) {
      const From* first = reinterpret_cast<const From*>(weights) + matrices_.first + matrix * matrices_.step;
      for (std::size_t panel = 0; panel < panels_.count(); ++panel, packed += panel_words_ * kWordBytes)
        pack_panel(first + panels_.first_column(panel) * column_step_, reinterpret_cast<To*>(packed));
    }
  });
}

template <class From, class To>
void WeightPacker::pack_panel(const From* first_column, To* packed) const {
  constexpr std::size_t kInWord = kWordBytes / sizeof(To);
  const std::size_t width = panels_.width();
  const auto zero_point = static_cast<To>(kInWord == 1 ? 0 : zero_point_);
  std::size_t position = 0;  // The position within the current run.
  for (std::ptrdiff_t tap = 0; tap < vertical_.size * horizontal_.size; ++tap) {
    const From* pixel =
        first_column + tap / horizontal_.size * vertical_.step + tap % horizontal_.size * horizontal_.step;
    for (std::ptrdiff_t depth = 0; depth < depth_.size; ++depth) {
      const From* from = pixel + depth * depth_.step;
      To* to = packed + position % kInWord;
      std::size_t lane = 0;
      if (kInWord == 1 && column_step_ == 1) {
        for (; lane + 4 <= width; lane += 4) std::memcpy(to + lane, from + lane, 4 * kWordBytes);
      }
      for (; lane < width; ++lane)
        to[lane * kInWord] = static_cast<To>(from[lane * column_step_] - zero_point);
      if (++position == run_length_) position = 0;
      if (position % kInWord == 0) packed += panels_.lanes * kInWord;
    }
  }
}

}  // namespace nnemu::cpu
