#pragma once

#include "cpu_ref/strided/strided_copy.h"

// The inner loops of a StridedCopy.
namespace nnemu::cpu {

using PlaneCopier = void (*)(const StridedCopy::Plane& plane, const std::byte* from, std::byte* to);

// Copies any plane.
void copy_plane_by_runs(const StridedCopy::Plane& plane, const std::byte* from, std::byte* to);

// Copies a plane in which each target row is one run, repeated contiguously.
void copy_plane_by_repeating(const StridedCopy::Plane& plane, const std::byte* from, std::byte* to);

// Returns a SIMD transpose for a plane whose columns are contiguous in the source and whose rows are
// contiguous in the target. Returns null if none suits its sizes.
PlaneCopier find_plane_transposer(const StridedCopy::Plane& plane);

}  // namespace nnemu::cpu
