#pragma once

#include <vector>
#include "emulator/models/graph/operator.h"

// Operators that look for elements or for their positions in a sorted list.
namespace nnemu::source {

// Gives the coordinates of the elements that are not zero, with a row for each element.
struct NonZeroCoordinates {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives the distinct elements of a list in order of first appearance, and where each element is among them.
struct DistinctElements {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives, for each element, the number of boundaries that are less than or equal to it.
struct Bucketize {
  std::vector<float> boundaries;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
