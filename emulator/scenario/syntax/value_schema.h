#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nnemu::reader {

struct ValueSchema;

struct KeyInfo {
  std::string_view name;
  std::string_view description;
  ValueSchema (*schema)() = nullptr;
  bool required = false;
};

// Describes the values that a key accepts. The JSON Schema is generated from these descriptions.
struct ValueSchema {
  enum class Type {
    kAnything,
    kText,
    kFlag,
    kInteger,
    kNumber,
    kMeasure,  // A number with a unit, or a comparison. `words` holds examples.
    kChoice,   // One of `words`.
    kList,     // A list of parts[0].
    kMapping,  // A mapping from parts[0] to parts[1].
    kSection,  // A mapping with the fixed set of `keys`.
    kEither,   // Any one of `parts`.
  };

  Type type = Type::kAnything;
  // If set, the JSON Schema defines this value once under the title, and refers to it elsewhere.
  std::string_view title;
  std::vector<std::string_view> words;
  std::vector<ValueSchema> parts;
  std::vector<KeyInfo> keys;
  std::optional<std::pair<double, double>> range;
};

// These functions are not inline, so that the key tables do not each repeat the code that builds the
// descriptions.
ValueSchema plain_schema(ValueSchema::Type type);
ValueSchema number_schema(ValueSchema::Type type, double least, double most);
ValueSchema word_schema(ValueSchema::Type type, std::vector<std::string_view> words,
                        std::string_view title = {});
ValueSchema compound_schema(ValueSchema::Type type, std::initializer_list<ValueSchema (*)()> parts,
                            std::string_view title = {});
ValueSchema section_schema(std::vector<KeyInfo> keys);

// Returns a JSON Schema (draft 7). It describes the usual spelling of each value, and the reader accepts
// more.
std::string to_json_schema(const ValueSchema& schema, std::string_view title);

}  // namespace nnemu::reader
