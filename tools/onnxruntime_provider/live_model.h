#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emulator/frameworks/partitioner.h"
#include "emulator/models/onnx/description.h"
#include "emulator/models/onnx/input_shapes.h"
#include "tools/onnxruntime_provider/live_description.h"

namespace nnemu::onnxruntime {

// An analysed source graph, in which tensors can be found by the names that ONNX Runtime has for them.
struct NamedGraph {
  source::SharedGraph graph;
  std::unordered_map<std::string, source::TensorIndex> tensors;  // It has no stored constants.
};

// An input of a partition, in one run.
struct PartitionInput {
  std::string name;
  LiveValue value;
  // True if it is computed from shapes, so that its values may decide the shapes inside the partition.
  bool is_from_shapes = false;
};

// Holds a session's model, and makes source graphs of it. A source graph has fixed shapes, whereas a session
// may be given others in every run. Node::number is always a position among the description's nodes.
class LiveModel {
 public:
  // Other providers run the nodes with these numbers, so nnemu cannot know how long they take.
  LiveModel(source::onnx::ModelDescription description, std::vector<std::uint32_t> other_providers_nodes);
  LiveModel(const LiveModel&) = delete;
  LiveModel& operator=(const LiveModel&) = delete;

  const source::onnx::ModelDescription& description() const { return description_; }
  bool has_open_dimensions() const { return has_open_dimensions_; }
  // Returns true if ONNX Runtime has inferred that the tensor has no dimensions.
  bool is_scalar(const std::string& name) const;
  // Returns true for a sequence or a map, even one that the source graph holds as a tensor.
  bool is_other_than_numbers(const std::string& name) const;

  // Returns the graph by which nodes are placed. Open dimensions get sizes that suit the model. Throws
  // InputError if none do.
  NamedGraph build_for_placement() const;
  // Returns the whole graph for these shapes. Throws InputError.
  NamedGraph build(const source::onnx::InputShapes& shapes) const;
  // Returns a graph of only the nodes with these numbers, for the inputs of one run. Throws InputError.
  NamedGraph build_partition(std::span<const std::uint32_t> numbers, std::span<const PartitionInput> inputs,
                             std::span<const std::string> outputs) const;

  // Returns the shapes of the graph's inputs, if they follow from those of the tensors that have been seen.
  std::optional<source::onnx::InputShapes> deduce_shapes(const std::map<std::string, Dimensions>& seen) const;

 private:
  source::onnx::InputShapes placeholder_shapes(std::uint32_t size) const;

  source::onnx::ModelDescription description_;
  std::vector<std::uint32_t> other_providers_nodes_;
  // These two point into the description.
  std::unordered_map<std::string_view, const source::onnx::ValueDescription*> values_;
  std::unordered_map<std::string_view, const source::Tensor*> constants_;
  bool has_open_dimensions_ = false;
};

}  // namespace nnemu::onnxruntime
