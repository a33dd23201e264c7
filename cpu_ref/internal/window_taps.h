#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "runtime/operations/image/window.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::cpu::internal {

// Returns the window in the form that the kernels of NNAPI's operations take, or nothing if it has more than
// two spatial axes.
std::optional<ops::Window> as_planar_window(const ops::internal::WindowParameters& parameters);

// These return the number of spatial positions in one image.
std::size_t input_pixels(const ops::internal::WindowParameters& parameters);
std::size_t output_pixels(const ops::internal::WindowParameters& parameters);

inline constexpr std::int64_t kOutsideInput = -1;

// Writes the input pixel that each tap reads for one output pixel, or kOutsideInput. Pixels and taps are both
// counted in row-major order within one image.
void find_taps(const ops::internal::WindowParameters& parameters, std::size_t output_pixel,
               std::int64_t* pixels);

}  // namespace nnemu::cpu::internal
