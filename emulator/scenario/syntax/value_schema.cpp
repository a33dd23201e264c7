#include "emulator/scenario/syntax/value_schema.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace nnemu::reader {
namespace {

using Json = nlohmann::ordered_json;

Json integer_if_possible(double number) {
  return number == std::trunc(number) && std::abs(number) < 0x1p53 ? Json(static_cast<std::int64_t>(number))
                                                                   : Json(number);
}

class SchemaWriter {
 public:
  Json to_json(const ValueSchema& schema) {
    if (schema.title.empty()) return inline_definition(schema);
    const std::string title(schema.title);
    if (!definitions_.contains(title)) {
      Json definition = inline_definition(schema);
      definitions_[title] = std::move(definition);
    }
    Json reference;
    reference["$ref"] = "#/definitions/" + title;
    return reference;
  }

  const Json& definitions() const { return definitions_; }

 private:
  Json inline_definition(const ValueSchema& schema) {
    Json json = Json::object();
    switch (schema.type) {
      case ValueSchema::Type::kAnything:
        break;
      case ValueSchema::Type::kText:
        json["type"] = Json::array({"string", "number"});
        break;
      case ValueSchema::Type::kFlag:
        json["type"] = "boolean";
        break;
      case ValueSchema::Type::kInteger:
      case ValueSchema::Type::kNumber:
        json["type"] = schema.type == ValueSchema::Type::kInteger ? "integer" : "number";
        if (schema.range) json["minimum"] = integer_if_possible(schema.range->first);
        if (schema.range) json["maximum"] = integer_if_possible(schema.range->second);
        break;
      case ValueSchema::Type::kMeasure:
        // A bare number is allowed only for zero, which needs no unit.
        json["type"] = Json::array({"string", "integer"});
        json["minimum"] = json["maximum"] = 0;
        json["examples"] = schema.words;
        break;
      case ValueSchema::Type::kChoice:
        json["enum"] = schema.words;
        break;
      case ValueSchema::Type::kList:
        json["type"] = "array";
        json["items"] = to_json(schema.parts[0]);
        break;
      case ValueSchema::Type::kMapping:
        json["type"] = "object";
        if (schema.parts[0].type == ValueSchema::Type::kChoice)
          json["propertyNames"] = to_json(schema.parts[0]);
        json["additionalProperties"] = to_json(schema.parts[1]);
        break;
      case ValueSchema::Type::kSection:
        add_keys(schema, json);
        break;
      case ValueSchema::Type::kEither:
        for (const ValueSchema& part : schema.parts) json["anyOf"].push_back(to_json(part));
        break;
    }
    return json;
  }

  // Required keys are not marked, because a profile or a merge key may supply them.
  void add_keys(const ValueSchema& section, Json& json) {
    json["type"] = "object";
    json["additionalProperties"] = false;
    for (const KeyInfo& key : section.keys) {
      Json& property = json["properties"][std::string(key.name)];
      property["description"] = key.description;
      property.update(to_json(key.schema()));
    }
  }

  Json definitions_ = Json::object();
};

}  // namespace

ValueSchema plain_schema(ValueSchema::Type type) { return {.type = type}; }

ValueSchema number_schema(ValueSchema::Type type, double least, double most) {
  return {.type = type, .range = {{least, most}}};
}

ValueSchema word_schema(ValueSchema::Type type, std::vector<std::string_view> words, std::string_view title) {
  return {.type = type, .title = title, .words = std::move(words)};
}

ValueSchema compound_schema(ValueSchema::Type type, std::initializer_list<ValueSchema (*)()> parts,
                            std::string_view title) {
  ValueSchema schema{.type = type, .title = title};
  for (const auto part : parts) schema.parts.push_back(part());
  return schema;
}

ValueSchema section_schema(std::vector<KeyInfo> keys) {
  return {.type = ValueSchema::Type::kSection, .keys = std::move(keys)};
}

std::string to_json_schema(const ValueSchema& schema, std::string_view title) {
  SchemaWriter writer;
  Json json;
  json["$schema"] = "http://json-schema.org/draft-07/schema#";
  json["title"] = title;
  json.update(writer.to_json(schema));
  json["patternProperties"]["^x-"]["description"] = "Is ignored. Use it to define YAML anchors.";
  json["definitions"] = writer.definitions();
  return json.dump(2) + "\n";
}

}  // namespace nnemu::reader
