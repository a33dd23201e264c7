#include "emulator/scenario/sections/device_parts.h"

#include <set>

#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {
namespace {

struct Ratio {
  static double read(const Node& node) { return read_number(node, kLeast, kMost); }
  static ValueSchema schema() { return number_schema(ValueSchema::Type::kNumber, kLeast, kMost); }
  static constexpr double kLeast = 1e-6;
  static constexpr double kMost = 1e6;
};

constexpr Key<PerformanceSpec::Partial> kPerformanceInfoKeys[] = {
    key<&PerformanceSpec::Partial::time, Ratio>("time",
                                                "The reported execution time, relative to the CPU's."),
    key<&PerformanceSpec::Partial::power, Ratio>("power", "The reported power use, relative to the CPU's."),
};

// Reads {time, power}. A plain number sets both.
struct PerformanceInfoSection {
  static void read_into(const Node& node, PerformanceSpec::Partial& info) {
    if (!node.is_scalar()) return Section<kPerformanceInfoKeys>::read_into(node, info);
    info.time = info.power = static_cast<float>(Ratio::read(node));
  }
  static ValueSchema schema() {
    return compound_schema(ValueSchema::Type::kEither, {Section<kPerformanceInfoKeys>::schema, Ratio::schema},
                           "reported_performance");
  }
};

struct PerformanceKey {
  static std::string_view read(const Node& node) {
    if (const std::optional<OperandCode> code = find_tensor_code(node.text)) return element_name(*code);
    const std::vector<std::string_view> known = schema().words;
    return known[read_choice(node, known)];
  }
  static ValueSchema schema() {
    std::vector<std::string_view> words = TensorType::words();
    words.insert(words.begin(), {"default", "relaxed", "if", "while"});
    return word_schema(ValueSchema::Type::kChoice, std::move(words));
  }
};

using ExtensionCode = Integer<0, 0xffff>;

constexpr Key<Extension::Type> kExtensionTypeKeys[] = {
    key<&Extension::Type::code, ExtensionCode>("code", "The type's number within the extension.").required(),
    key<&Extension::Type::is_tensor, Flag>("is_tensor",
                                           "Whether the type is a tensor (true) or a scalar (false)."),
    key<&Extension::Type::element_bytes, Integer<1, 0xffffffff>>("element_bytes",
                                                                 "The size of one element in bytes.")
        .required(),
};

void read_extension_name(const Node& node, ExtensionSpec& spec) {
  spec.extension.name = Name::read(node);
  if (is_valid_extension_name(spec.extension.name)) return;
  node.fail_expecting("an extension's name",
                      "Use a-z, 0-9, '_' and at least one dot, as in com.example.fft.");
}

void read_extension_types(const Node& node, ExtensionSpec& spec) {
  ListOf<Section<kExtensionTypeKeys>>::read_into(node, spec.extension.operand_types);
  std::set<std::uint16_t> codes;
  for (const Extension::Type& type : spec.extension.operand_types) {
    if (!codes.insert(type.code).second)
      node.fail("two operand types have the same code", "Give each type its own code.");
  }
}

constexpr Key<ExtensionSpec> kExtensionKeys[] = {
    key<read_extension_name, Name>("name", "A reversed domain name, such as com.example.fft.").required(),
    key<read_extension_types, EntriesOf<Section<kExtensionTypeKeys>>>(
        "operand_types", "The operand types that the extension adds."),
    key<&ExtensionSpec::operations, MappingOf<ExtensionCode, VaryingDuration>>(
        "operations", "The execution time of each of the extension's operations, by code."),
};

}  // namespace

Performance PerformanceSpec::resolve(PerformanceInfo fallback) const {
  const auto info_for = [&](std::string_view key) {
    const auto found = by_key.find(key);
    if (found == by_key.end()) return fallback;
    return PerformanceInfo{found->second.time.value_or(fallback.time),
                           found->second.power.value_or(fallback.power)};
  };
  fallback = info_for("default");
  Performance performance = Performance::uniform(fallback);
  for (auto& [code, info] : performance.by_type) info = info_for(element_name(code));
  performance.relaxed = info_for("relaxed");
  performance.if_operation = info_for("if");
  performance.while_operation = info_for("while");
  return performance;
}

void PerformanceSection::read_into(const Node& node, PerformanceSpec& spec) {
  if (!node.is_scalar())
    return MappingOf<PerformanceKey, PerformanceInfoSection>::read_into(node, spec.by_key);
  spec.by_key.clear();
  PerformanceInfoSection::read_into(node, spec.by_key["default"]);
}

ValueSchema PerformanceSection::schema() {
  return Either<MappingOf<PerformanceKey, PerformanceInfoSection>, Ratio>::schema();
}

std::vector<ExtensionSpec> ExtensionsSection::read(const Node& node) {
  std::vector<ExtensionSpec> specs;
  NameIndex names("vendor extension", "'extensions'");
  for (const Node* item : node.as_list()) {
    Section<kExtensionKeys>::read_into(*item, specs.emplace_back());
    names.add(specs.back().extension.name, *item);
  }
  return specs;
}

ValueSchema ExtensionsSection::schema() { return EntriesOf<Section<kExtensionKeys>>::schema(); }

}  // namespace nnemu::reader
