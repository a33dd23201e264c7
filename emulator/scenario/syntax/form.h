#pragma once

#include <optional>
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

// What a value may look like. The JSON Schema is written from these.
struct Form {
  enum class Type {
    kAnything,
    kText,
    kFlag,
    kWhole,
    kNumber,
    kMeasure,  // A number with a unit, or a comparison; `words` are examples.
    kChoice,   // One of `words`.
    kList,     // Of parts[0].
    kMapping,  // From parts[0] to parts[1].
    kSection,  // With `keys`.
    kEither,   // Any of `parts`.
  };

  Type type = Type::kAnything;
  std::string_view title;  // A form that has one is written once, and referred to.
  std::vector<std::string_view> words;
  std::vector<Form> parts;
  std::vector<KeyFacts> keys;
  std::optional<std::pair<double, double>> range;
};

// Out of line, since the tables would otherwise repeat the code that builds and destroys forms.
Form plain_form(Form::Type type);
Form number_form(Form::Type type, double least, double most);
Form word_form(Form::Type type, std::vector<std::string_view> words, std::string_view title = {});
Form compound_form(Form::Type type, std::initializer_list<Form (*)()> parts, std::string_view title = {});
Form section_form(std::vector<KeyFacts> keys);

}  // namespace nnemu::reader
