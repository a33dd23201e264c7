#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emulator/frameworks/placement.h"

// A rule table describes a real delegate's limits, with one row for each group of operators.
namespace nnemu::frameworks {

// Says what is wrong with a node, with the value and the limit. It is empty if the node is acceptable.
using Objection = std::optional<std::string>;

// This is above every feature level, so a condition that is lifted at it always applies.
inline constexpr int kNoLevel = std::numeric_limits<int>::max();
inline constexpr std::int32_t kAnyVersion = std::numeric_limits<std::int32_t>::max();

struct Condition {
  std::function<Objection(const NodeContext&)> check;
  int lifted_at = kNoLevel;  // The NNAPI feature level from which it no longer applies.
};

// The types that one input may have.
struct TypeRule {
  struct Entry {
    ElementType type;
    int from = 1;  // The feature level that it needs.
  };
  std::vector<Entry> allowed;  // If it is empty, any type is accepted.
  int any_from = kNoLevel;     // From this feature level on, any type is accepted.
  // The position of the input whose type is checked.
  std::size_t input = 0;
};

struct OperatorRule {
  std::vector<std::string_view> operators;
  int from = 1;  // The feature level that it needs.
  std::int32_t max_version = kAnyVersion;
  TypeRule types;
  std::vector<Condition> conditions;
  bool is_custom = false;  // The names are those of custom operators.
};

class RuleTable {
 public:
  // `owner` is for messages: "the NNAPI delegate". The `common` conditions apply to every row.
  RuleTable(std::string_view owner, std::vector<OperatorRule> rows, std::vector<Condition> common = {});

  bool has_row_for(const source::Node& node) const { return find(node) != nullptr; }
  // Returns why the node is rejected at that feature level, if it is. If a higher level would be enough, the
  // reason is kFeatureLevel, and the rejection gives the lowest such level.
  std::optional<Rejection> check(const NodeContext& node, FeatureLevel level = kRuntimeFeatureLevel) const;
  // Does the same for a table of TFLite's operators, and also takes an ONNX node if the table has its
  // equivalent. The rows count inputs and versions as TFLite does, so only the common conditions apply to
  // such a node.
  std::optional<Rejection> check_in_either_format(const NodeContext& node) const;

 private:
  const OperatorRule* find(const source::Node& node) const;

  std::string_view owner_;
  std::vector<OperatorRule> rows_;
  std::vector<Condition> common_;
  std::unordered_map<std::string_view, std::size_t> row_of_;
};

// A real delegate's limits, which any direct device can adopt by name.
struct RuleSet {
  std::string_view name;
  RuleTable table;
  std::size_t default_max_partitions = 0;
  // True if the delegate reads float16 weights itself, so that the rules of tflite/float16_weights.h apply.
  // If false, their DEQUANTIZE nodes are treated like any other node.
  bool reads_float16_weights = false;
};

// These are the conditions that several tables use. `what` names an input in messages: "the shape".
namespace conditions {

using Types = std::vector<ElementType>;

// Returns a condition that applies only below that NNAPI feature level.
Condition below_level(int level, Condition condition);
// Makes a condition that objects with a fixed text whenever `is_wrong` holds.
Condition unless(bool (*is_wrong)(const NodeContext&), std::string_view text);

Condition input_count(std::size_t count);
Condition input_rank(std::size_t input, std::size_t lowest, std::size_t highest);
Condition output_rank(std::size_t lowest, std::size_t highest);
Condition input_type(std::size_t input, std::string_view what, Types types);
Condition output_type(Types types);
// The input must be stored in the file. It is not enough that it can be computed from constants.
Condition constant_input(std::size_t input, std::string_view what);

}  // namespace conditions

}  // namespace nnemu::frameworks
