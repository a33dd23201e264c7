#pragma once

namespace nnemu {

// NNAPI's feature levels, counted from 1. The C API has its own numbers for them. kBeyondDrivers is the level
// of anything that no NNAPI driver is offered, such as an internal type or a custom operator.
enum class FeatureLevel { k1 = 1, k2, k3, k4, k5, k6, k7, k8, kBeyondDrivers };

inline constexpr FeatureLevel kRuntimeFeatureLevel = FeatureLevel::k8;

}  // namespace nnemu
