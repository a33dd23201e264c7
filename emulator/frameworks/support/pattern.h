#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/scenario/quantities.h"
#include "runtime/model/operand_type.h"

// Matches patterns against operators. It reads only OperatorFacts, so it serves source nodes and NNAPI
// operations alike.
namespace nnemu::frameworks {

// Picks out operators. Everything that is given must hold. Names are compared without regard to case.
struct Pattern {
  std::vector<std::string> operators;  // It is any of these.
  std::vector<std::string> types;      // Its first input has any of these types.
  std::optional<Bound> version;

  // Each of these holds if it holds for any of the operator's tensors, constants included.
  std::optional<Bound> rank;
  std::optional<Bound> dimension;  // Any one dimension.
  std::optional<Bound> bytes;
  std::optional<bool> unknown_shape;

  // Each of these holds if it holds for the first input or for the first output.
  std::vector<std::pair<std::int32_t, Bound>>
      axes;  // Single dimensions. A negative axis counts from the end.
  std::optional<Bound> channels;
  std::optional<std::uint32_t> channels_not_multiple_of;

  // Each of these holds if it holds along any spatial axis of a convolution or pooling.
  std::optional<Bound> kernel;
  std::optional<Bound> stride;
  std::optional<Bound> dilation;

  std::vector<std::pair<std::string, Bound>> parameters;  // Scalar parameters, by name.
  std::vector<std::string> feeds;                         // One of these operators reads one of its outputs.
};

// What a pattern can ask about one operator. It refers to the graph or model that it was taken from.
struct OperatorFacts {
  struct Tensor {
    std::string_view name;
    Dimensions shape;  // If the shape is unknown, 0 marks each dimension that is.
    double bytes = 0;
    bool has_unknown_shape = false;
  };

  std::string_view name;
  std::vector<std::string_view> type_names;  // Every name of the first input's type. Messages use the first.
  std::int32_t version = 1;
  std::vector<Tensor> tensors;      // Small parameter tensors, such as axes and paddings, are left out.
  std::vector<Tensor> activations;  // The first input and the first output.
  std::int32_t channel_axis = -1;
  // These have one entry for each spatial axis, and none if the operator has no window.
  Dimensions kernel;
  Dimensions strides;
  Dimensions dilations;
  std::vector<std::pair<std::string_view, double>> parameters;
  std::vector<std::string_view> readers;  // The operators that read its outputs.
};

// Returns nothing if the pattern does not match. Otherwise it returns each value that matched with its limit,
// such as "tensor 'x' has rank 5 (> 4)". That text is empty if the pattern only names operators.
std::optional<std::string> match(const Pattern& pattern, const OperatorFacts& facts);

// True if `name` is among `names`, in any letter case.
bool is_listed(const std::vector<std::string>& names, std::string_view name);

}  // namespace nnemu::frameworks
