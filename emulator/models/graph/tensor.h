#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/model/constant.h"
#include "runtime/model/operand_type.h"

namespace nnemu::source {

enum class ElementType : std::uint8_t {
  kUndeclared,  // The file does not say. The shape rule of the node that writes the tensor decides.
  kFloat32,
  kFloat16,
  kBfloat16,
  kFloat64,
  kInt4,  // Two elements share a byte, and the first is in the low half.
  kUint4,
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kBool,
  kComplex64,
  kString,
  kResource,  // A handle to one of Graph::variables.
  kOther,     // A type on which nnemu cannot compute, such as a list of tensors.
};

// Returns "float32", "int8" and so on.
std::string_view name_of(ElementType type);
// A type whose elements have no fixed size counts as 8 bits.
std::size_t bits_of(ElementType type);
bool is_float(ElementType type);

// A stored number q stands for the real value scale * (q - zero_point).
struct Quantization {
  // There are no scales if the tensor is not quantised. Otherwise there is one for the whole tensor, one for
  // each position along `axis`, or one for each block. Scales for blocks are laid out like the tensor, with
  // one position along `axis` for each block.
  std::vector<float> scales;
  std::vector<std::int64_t> zero_points;  // Those that are missing are 0.
  std::int32_t axis = 0;
  std::uint32_t block_size = 0;  // The number of neighbours along `axis` that share a scale, or 0.
  bool is_custom = false;        // True if the file uses a scheme that nnemu does not know.

  bool is_per_channel() const { return scales.size() > 1 && block_size == 0; }
  // Returns 0 if the tensor is not quantised, as TFLite does.
  float scale() const { return scales.empty() ? 0 : scales.front(); }
  std::int64_t zero_point(std::size_t at = 0) const { return at < zero_points.size() ? zero_points[at] : 0; }
  bool operator==(const Quantization&) const = default;
};

// The layout of a constant that stores only some of its elements. It is TFLite's form of the one in "The
// Tensor Algebra Compiler" (Kjolstad and others, 2017).
struct Sparsity {
  // Describes one dimension of the traversal. A dense level stores all its positions. A compressed level
  // stores only those in `indices`, and entry i of the level above owns those from segments[i] up to
  // segments[i + 1].
  struct Level {
    bool is_compressed = false;
    std::int32_t dense_size = 0;
    std::vector<std::int32_t> segments;
    std::vector<std::int32_t> indices;
  };
  // The dimension that each level walks. Numbers from the tensor's rank upwards are dimensions inside a
  // block.
  std::vector<std::int32_t> traversal_order;
  // For each dimension of a block, the tensor's dimension that it divides.
  std::vector<std::int32_t> block_map;
  std::vector<Level> levels;
};

// Where a tensor's values come from.
enum class Origin : std::uint8_t {
  kRunTime,   // It is an input, or is computed from one.
  kStored,    // It is a constant that is stored in the model file.
  kDerived,   // Nodes compute it from constants and shapes alone, so it is the same in every run.
  kVariable,  // It is the state of a recurrent node, which starts as zero and lasts from run to run.
};

// A tensor as the model file describes it. A reader fills in the first group of fields, and analyse() the
// second.
struct Tensor {
  std::string name;
  ElementType type = ElementType::kUndeclared;
  Quantization quantization;
  Origin origin = Origin::kRunTime;  // Only analyse() sets kDerived.
  // A stored constant's bytes, as in the file. It is null if they are in a file that is missing.
  std::shared_ptr<const Constant> data;
  std::string missing_file;                  // The name of that file, if it is missing.
  std::shared_ptr<const Sparsity> sparsity;  // Null for a dense tensor.
  bool is_external = false;                  // True if its bytes are in another file than the model.
  // The shape that the file gives. Inputs, constants and variables must have one. For a computed tensor it
  // may be out of date, and is used only when no shape rule gives the answer.
  std::optional<Dimensions> declared_shape;
  std::optional<Dimensions> given_shape;  // The user's shape for an input, which replaces the declared one.

  // No dimensions means a scalar, and a dimension of 0 an empty tensor.
  Dimensions shape;
  // True if the shape depends on values that are not known until the model runs. `shape` is then an estimate.
  bool has_run_time_shape = false;
  // The values of a small kDerived tensor, such as a computed shape, or null if they were not computed. They
  // have the type that carrier_type() in lowering/constants.h gives.
  std::shared_ptr<const Constant> folded;

  std::size_t rank() const { return shape.size(); }
  std::size_t elements() const;
  double bytes() const;  // Of the dense tensor in its own element type.
  bool is_stored() const { return origin == Origin::kStored; }
  bool is_constant() const { return origin == Origin::kStored || origin == Origin::kDerived; }
};

// Makes a stored constant. Readers use these for a parameter that an operator takes as an argument, but that
// their format gives as an attribute.
Tensor stored_integers(Dimensions shape, std::vector<std::int64_t> values);
Tensor stored_floats(Dimensions shape, std::vector<float> values);

}  // namespace nnemu::source
