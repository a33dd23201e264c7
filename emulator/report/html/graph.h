#pragma once

#include <span>

#include "emulator/report/html/page.h"
#include "emulator/simulation/placement.h"

namespace nnemu::html {

struct NamedPlacement {
  std::string_view stream;
  const PlacementReport* placement = nullptr;
};

// Adds each model's graph, coloured by device, with its exclusions. Streams with equal graphs share one.
void add_graphs(Page& page, std::span<const NamedPlacement> placements);

}  // namespace nnemu::html
