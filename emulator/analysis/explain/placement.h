#pragma once

#include "emulator/analysis/explain/explanation.h"

namespace nnemu {

// Where a compilation in a world of this scenario put each operation, and why. `stream` says what was asked
// for; a program's compilation has none, and is taken to prefer speed.
//
// Call it while the event lasts. If the compilation failed there are no steps, and the cuts hold the
// operations that no device takes.
PlacementReport explain_placement(const Scenario& scenario, const CompilationEnded& compilation,
                                  const StreamSpec* stream = nullptr);

struct SourceOperation {
  const Model* model = nullptr;
  OperationIndex index{};
};

// What each entry of PlacementReport::operations stands for.
std::vector<SourceOperation> source_operations(const CompilationEnded& compilation);

}  // namespace nnemu
