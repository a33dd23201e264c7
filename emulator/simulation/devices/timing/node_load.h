#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "emulator/models/graph/graph.h"
#include "emulator/models/precision.h"
#include "emulator/scenario/operator_class.h"
#include "runtime/operations/analysis.h"

// Describes a file's nodes and NNAPI's operations in one form, which is all that the latency model knows of
// either. Nothing here depends on the device.
namespace nnemu {

// Hardware has a special mode for a first layer, which pads the colours of an image only to this number.
inline constexpr std::uint32_t kImageInputChannels = 4;

struct NodeLoad {
  // Says what a compiler that fuses operations can do with the node.
  enum class Fusion : std::uint8_t {
    kNone,
    kAlias,  // Its output is its input under another shape or name, so it needs no kernel.
    kElementwise,
    kBias,   // It is element-wise, and free straight after a convolution or a matrix product.
    kClamp,  // It is element-wise, and free in any kernel.
  };

  // A tensor that is not a constant.
  struct Activation {
    std::size_t id = 0;
    double bytes = 0;            // The bytes that the node reads or writes.
    std::uint32_t channels = 0;  // It is 0 unless the tensor is an image.
    bool leaves_step = false;    // True for an output that is needed after the step.
  };

  OperatorClass kind = OperatorClass::kOther;
  Fusion fusion = Fusion::kNone;
  bool runs = true;  // False if the node is computed in advance or as part of another, and so costs nothing.
  OperandCode type = OperandCode::kTensorFloat32;  // The type of its first input.
  bool has_float32_weights = false;
  bool has_int4_weights = false;
  ops::OperationLoad amounts;
  double output_elements = 0;

  // The sizes that hardware pads. Each is 0 if it does not apply.
  std::uint32_t input_channels = 0;  // Those that each output element sums over.
  std::uint32_t output_channels = 0;
  std::uint32_t height = 0;  // For a matrix product, this is the number of rows.
  std::uint32_t width = 0;
  bool is_grouped = false;

  std::vector<Activation> inputs;
  std::vector<Activation> outputs;
};

// Returns the precision whose speed applies to a type. Integers of 32 bits and more count as float32.
ModelPrecision precision_of(OperandCode type);

// Returns the loads of the nodes of one step. `nodes` must be sorted.
std::vector<NodeLoad> loads_of_nodes(const source::Graph& graph, std::span<const source::NodeIndex> nodes);

// Returns the load of one operation, without its lists of tensors. Sizes that the model leaves open are not
// padded.
NodeLoad load_of_operation(const Model& model, const Operation& operation, const ops::OperationLoad& amounts);
// Returns the loads of all the operations of a model, as one step.
std::vector<NodeLoad> loads_of_operations(const Model& model,
                                          const IndexedVector<OperationIndex, ops::OperationLoad>& amounts);

}  // namespace nnemu
