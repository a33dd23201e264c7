#pragma once

#include <span>

#include "emulator/analysis/explain/explanation.h"
#include "emulator/report/html/page.h"

namespace nnemu::html {

struct NamedPlacement {
  std::string_view stream;
  const PlacementReport* placement = nullptr;
};

// Adds each model's graph, coloured by device, with its cuts. Streams whose graphs are alike share one.
void add_graphs(Page& page, std::span<const NamedPlacement> placements);

}  // namespace nnemu::html
