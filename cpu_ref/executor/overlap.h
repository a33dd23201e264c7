#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "cpu_ref/executor.h"

namespace nnemu::cpu {

// Detects whether an output buffer overlaps an input or another output.
class OverlapFinder {
 public:
  bool any(std::span<const Binding> inputs, std::span<const Binding> outputs) {
    if (outputs.size() == 1) {
      const Extent output(outputs[0], true);
      return std::ranges::any_of(inputs, [&](const Binding& binding) {
        const Extent input(binding, false);
        return input.begin < output.end && output.begin < input.end;
      });
    }
    extents_.clear();
    for (const Binding& binding : inputs) extents_.emplace_back(binding, false);
    for (const Binding& binding : outputs) extents_.emplace_back(binding, true);
    std::ranges::sort(extents_, {}, &Extent::begin);
    std::uintptr_t end_of_all = 0;
    std::uintptr_t end_of_written = 0;
    for (const Extent& extent : extents_) {
      if (extent.begin < (extent.written ? end_of_all : end_of_written)) return true;
      end_of_all = std::max(end_of_all, extent.end);
      if (extent.written) end_of_written = extent.end;
    }
    return false;
  }

 private:
  struct Extent {
    Extent(const Binding& binding, bool is_output)
        : begin(reinterpret_cast<std::uintptr_t>(binding.data)),
          end(begin + binding.length),
          written(is_output) {}
    std::uintptr_t begin;
    std::uintptr_t end;
    bool written;
  };
  std::vector<Extent> extents_;
};

}  // namespace nnemu::cpu
