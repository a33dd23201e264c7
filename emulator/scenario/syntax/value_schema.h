#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nnemu::reader {

struct Form;

struct KeyFacts {
  std::string_view name;
  std::string_view description;
  Form (*form)() = nullptr;
  bool required = false;
};

// Describes the values that a key accepts. The JSON Schema is generated from these descriptions.
struct Form {
  enum class Type {
    kAnything,
    kText,
    kFlag,
    kWhole,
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
  std::vector<Form> parts;
  std::vector<KeyFacts> keys;
  std::optional<std::pair<double, double>> range;
};

// These functions are not inline, so that the key tables do not each repeat the code that builds the
// descriptions.
Form plain_form(Form::Type type);
Form number_form(Form::Type type, double least, double most);
Form word_form(Form::Type type, std::vector<std::string_view> words, std::string_view title = {});
Form compound_form(Form::Type type, std::initializer_list<Form (*)()> parts, std::string_view title = {});
Form section_form(std::vector<KeyFacts> keys);

// Returns a JSON Schema (draft 7). It describes the usual spelling of each value, and the reader accepts
// more.
std::string to_json_schema(const Form& form, std::string_view title);

}  // namespace nnemu::reader
