#pragma once

#include "cpu_ref/strided/strided_copy.h"

// The inner loops of a StridedCopy.
namespace nnemu::cpu {

using PlaneCopier = void (*)(const StridedCopy::Plane& plane, const std::byte* from, std::byte* to);

// Serves any plane.
void copy_plane_by_runs(const StridedCopy::Plane& plane, const std::byte* from, std::byte* to);

// For a plane each of whose rows writes one run again and again, end to end.
void copy_plane_by_repeating(const StridedCopy::Plane& plane, const std::byte* from, std::byte* to);

// For a plane that is contiguous down its columns in the source and along its rows in the target. Null if no
// vector loop suits its sizes.
PlaneCopier find_plane_transposer(const StridedCopy::Plane& plane);

}  // namespace nnemu::cpu
