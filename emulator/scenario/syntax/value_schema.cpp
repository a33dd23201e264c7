#include "emulator/scenario/syntax/value_schema.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace nnemu::reader {
namespace {

using Json = nlohmann::ordered_json;

Json whole_if_possible(double number) {
  return number == std::trunc(number) && std::abs(number) < 0x1p53 ? Json(static_cast<std::int64_t>(number))
                                                                   : Json(number);
}

class SchemaWriter {
 public:
  Json schema_of(const Form& form) {
    if (form.title.empty()) return inline_definition(form);
    const std::string title(form.title);
    if (!definitions_.contains(title)) {
      Json definition = inline_definition(form);
      definitions_[title] = std::move(definition);
    }
    Json reference;
    reference["$ref"] = "#/definitions/" + title;
    return reference;
  }

  const Json& definitions() const { return definitions_; }

 private:
  Json inline_definition(const Form& form) {
    Json schema = Json::object();
    switch (form.type) {
      case Form::Type::kAnything:
        break;
      case Form::Type::kText:
        schema["type"] = Json::array({"string", "number"});
        break;
      case Form::Type::kFlag:
        schema["type"] = "boolean";
        break;
      case Form::Type::kWhole:
      case Form::Type::kNumber:
        schema["type"] = form.type == Form::Type::kWhole ? "integer" : "number";
        if (form.range) schema["minimum"] = whole_if_possible(form.range->first);
        if (form.range) schema["maximum"] = whole_if_possible(form.range->second);
        break;
      case Form::Type::kMeasure:
        // A bare number is allowed only for zero, which needs no unit.
        schema["type"] = Json::array({"string", "integer"});
        schema["minimum"] = schema["maximum"] = 0;
        schema["examples"] = form.words;
        break;
      case Form::Type::kChoice:
        schema["enum"] = form.words;
        break;
      case Form::Type::kList:
        schema["type"] = "array";
        schema["items"] = schema_of(form.parts[0]);
        break;
      case Form::Type::kMapping:
        schema["type"] = "object";
        if (form.parts[0].type == Form::Type::kChoice) schema["propertyNames"] = schema_of(form.parts[0]);
        schema["additionalProperties"] = schema_of(form.parts[1]);
        break;
      case Form::Type::kSection:
        add_keys(form, schema);
        break;
      case Form::Type::kEither:
        for (const Form& part : form.parts) schema["anyOf"].push_back(schema_of(part));
        break;
    }
    return schema;
  }

  // Required keys are not marked, because a profile or a merge key may supply them.
  void add_keys(const Form& section, Json& schema) {
    schema["type"] = "object";
    schema["additionalProperties"] = false;
    for (const KeyFacts& key : section.keys) {
      Json& property = schema["properties"][std::string(key.name)];
      property["description"] = key.description;
      property.update(schema_of(key.form()));
    }
  }

  Json definitions_ = Json::object();
};

}  // namespace

Form plain_form(Form::Type type) { return {.type = type}; }

Form number_form(Form::Type type, double least, double most) {
  return {.type = type, .range = {{least, most}}};
}

Form word_form(Form::Type type, std::vector<std::string_view> words, std::string_view title) {
  return {.type = type, .title = title, .words = std::move(words)};
}

Form compound_form(Form::Type type, std::initializer_list<Form (*)()> parts, std::string_view title) {
  Form form{.type = type, .title = title};
  for (const auto part : parts) form.parts.push_back(part());
  return form;
}

Form section_form(std::vector<KeyFacts> keys) {
  return {.type = Form::Type::kSection, .keys = std::move(keys)};
}

std::string to_json_schema(const Form& form, std::string_view title) {
  SchemaWriter writer;
  Json schema;
  schema["$schema"] = "http://json-schema.org/draft-07/schema#";
  schema["title"] = title;
  schema.update(writer.schema_of(form));
  schema["patternProperties"]["^x-"]["description"] = "Is ignored. Use it to define YAML anchors.";
  schema["definitions"] = writer.definitions();
  return schema.dump(2) + "\n";
}

}  // namespace nnemu::reader
