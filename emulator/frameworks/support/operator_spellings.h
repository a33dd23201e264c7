#pragma once

#include <optional>
#include <span>

#include "emulator/models/graph/graph.h"
#include "emulator/scenario/operation_pattern.h"

namespace nnemu::frameworks {

// Holds the names that a scenario may use for one node or NNAPI operation: its own, and those of the
// equivalent operators of the other format. CONV_2D thus covers an ONNX Conv, and Conv covers a CONV_2D.
class OperatorSpellings {
 public:
  OperatorSpellings(OperationCode code) : own_(code) {}
  // The equivalents depend on the node. A Conv with one group for each channel is a DEPTHWISE_CONV_2D.
  OperatorSpellings(const source::Subgraph& subgraph, const source::Node& node);

  const OperatorName& own() const { return own_; }
  std::span<const OperatorName> equivalents() const;
  // Returns true for an ONNX operator that TFLite or NNAPI has too.
  bool is_onnx() const { return is_onnx_; }
  // Returns the NNAPI operation that does the operator's job, if there is one.
  std::optional<OperationCode> nnapi_code() const;

  bool includes(const OperatorName& name) const;
  bool is_among(std::span<const OperatorName> names) const;

  // Returns the operator's value in a map whose keys are names, or null. Its own name is tried first.
  template <class Map>
  const typename Map::mapped_type* find_in(const Map& map) const {
    const auto find = [&](const OperatorName& name) {
      const auto found = map.find(name);
      return found != map.end() && includes(found->first) ? &found->second : nullptr;
    };
    if (map.empty()) return nullptr;
    if (const auto* value = find(own_)) return value;
    for (const OperatorName& name : equivalents()) {
      if (const auto* value = find(name)) return value;
    }
    return nullptr;
  }

 private:
  OperatorName own_;
  bool is_onnx_ = false;
  std::span<const OperatorName> tflite_equivalents_;  // It is set only for an ONNX operator.
};

}  // namespace nnemu::frameworks
