#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "emulator/models/graph/graph.h"
#include "emulator/models/operators/activation.h"
#include "emulator/models/operators/window.h"

// Gives each of TFLite's operators its meaning. This knows nothing of FlatBuffers tables, so it serves both a
// file and the live nodes that a delegate is shown.
namespace nnemu::tflite {

// The options of all the built-in operators together. A reader fills in those that its node has.
struct OperatorOptions {
  source::Activation activation = source::Activation::kNone;
  source::Window window;  // Strides and dilations are in the order depth, height, width.
  // The size of a pooling or reduction window, or the slice sizes of STABLEHLO_GATHER.
  source::Integers window_size;
  // The axis of CONCATENATION, GATHER, PACK, UNPACK and ONE_HOT, the sequence axis of REVERSE_SEQUENCE, or
  // the index vector axis of StableHLO's gather and scatter.
  std::int32_t axis = 0;
  std::int32_t batch_axis = 0;  // For GATHER, this is the number of batch axes.
  source::Integers list;        // The shape of RESHAPE, or the axes of SQUEEZE.
  // The block size, the rank of SVDF, the radius of the local response, or the bits of FAKE_QUANT.
  std::int32_t size = 0;
  // The file's number for the mode of MIRROR_PAD, the type of LSH_PROJECTION, the weights format of
  // FULLY_CONNECTED, the kernel of LSTM, the combiner of EMBEDDING_LOOKUP_SPARSE, the function of
  // REDUCE_WINDOW, or the algorithm of STABLEHLO_RNG_BIT_GENERATOR.
  std::int32_t mode = 0;
  float alpha = 0;
  float beta = 0;
  float bias = 0;
  float min = 0;
  float max = 0;
  float cell_clip = 0;
  float projection_clip = 0;
  std::vector<float> boundaries;
  std::array<std::int64_t, 2> seeds = {};
  bool keep_dimensions = false;
  bool transpose_a = false;
  bool transpose_b = false;
  bool align_corners = false;
  bool half_pixel_centers = false;
  bool approximate = false;
  bool exclusive = false;
  bool reverse = false;
  bool narrow_range = false;
  bool time_major = false;
  bool merge_outputs = false;

  std::int32_t begin_mask = 0;
  std::int32_t end_mask = 0;
  std::int32_t ellipsis_mask = 0;
  std::int32_t new_axis_mask = 0;
  std::int32_t shrink_axis_mask = 0;
  bool ends_are_offsets = false;

  // These are for StableHLO's operators.
  source::Integers input_dilations;
  source::Integers paddings;  // Before and after each axis in turn.
  source::Integers window_axes;
  source::Integers collapsed_axes;
  source::Integers index_axes;

  std::vector<source::SubgraphIndex> subgraphs;  // For IF: then, else. For WHILE: the condition, the body.
  std::string name;                              // The name of a composite or a variable.
  std::string container;                         // The container of a variable.
  std::span<const std::byte> custom;             // The options of a custom operator.
};

// Sets the node's operator, arguments and subgraphs from its name and inputs. The operator stays unknown if
// nnemu has none of that name. This may add constants to `subgraph` and variables to `graph`.
// Throws source::InvalidModel.
void define_operator(source::Graph& graph, source::Subgraph& subgraph, source::Node& node,
                     const OperatorOptions& options);

// Sets the operator of a custom node, if nnemu knows it. define_operator() calls this.
void define_custom_operator(const source::Subgraph& subgraph, source::Node& node,
                            std::span<const std::byte> options);

}  // namespace nnemu::tflite
