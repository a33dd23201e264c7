#include "emulator/scenario/sections/device_parts.h"

#include <set>
#include <utility>

#include "emulator/scenario/sections/operator_names.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {
namespace {

// Reads `compute`, which is either one speed for all types or a mapping from types to speeds.
struct ComputeSection {
  static void read_into(const Node& node, ComputeRates& rates) {
    if (!node.is_mapping()) {
      rates = {};
      return read_value<Speed>(node, rates.fallback);
    }
    const std::vector<std::string_view> known = key_schema().words;
    std::map<std::string_view, bool> seen;
    for (const auto& [key, value] : node.entries) {
      const std::optional<OperandCode> type = find_tensor_code(key->text);
      const std::string_view word = type ? element_name(*type) : known[read_choice(*key, known)];
      if (std::exchange(seen[word], true)) fail_repeated(*key);
      if (!type) {
        read_value<Speed>(*value, word == "default" ? rates.fallback : rates.relaxed);
      } else if (value->is_null()) {
        rates.by_type.erase(*type);
      } else {
        rates.by_type[*type] = Speed::read(*value);
      }
    }
  }

  static ValueSchema key_schema() {
    std::vector<std::string_view> words = TensorType::words();
    words.insert(words.begin(), {"default", "relaxed"});
    return word_schema(ValueSchema::Type::kChoice, std::move(words));
  }
  static ValueSchema schema() {
    const auto by_type = [] {
      return compound_schema(ValueSchema::Type::kMapping, {key_schema, Speed::schema});
    };
    return compound_schema(ValueSchema::Type::kEither, {Speed::schema, by_type});
  }
};

constexpr Key<WakeUp> kWakeUpKeys[] = {
    key<&WakeUp::after_idle, DurationSyntax>("after_idle", "How long the device idles before it sleeps.")
        .required(),
    key<&WakeUp::takes, VaryingDuration>("takes", "How long the device takes to wake up.").required(),
};

constexpr Key<Latency> kLatencyKeys[] = {
    key<&Latency::prepare, VaryingDuration>("prepare", "The fixed time to compile a model."),
    key<&Latency::prepare_per_operation, DurationSyntax>("prepare_per_operation",
                                                         "The extra compile time for each operation."),
    key<&Latency::prepare_weights, Bandwidth>("prepare_weights", "The rate at which constants are compiled."),
    key<&Latency::compile_at, Choice<CompileAt>>("compile_at", "When the driver does its compilation."),
    key<&Latency::prepare_from_cache, VaryingDuration>("prepare_from_cache",
                                                       "The time to load a cached compilation."),
    key<&Latency::dispatch, VaryingDuration>(
        "dispatch", "The overhead of each call, which passes before the step takes a slot."),
    key<&Latency::burst_dispatch, VaryingDuration>("burst_dispatch", "The overhead of each call in a burst."),
    key<&Latency::transfer, Bandwidth>("transfer",
                                       "The bandwidth for copying inputs to the device and outputs from it."),
    key<&Latency::per_operation, DurationSyntax>("per_operation", "The fixed time of each operation."),
    key<&Latency::compute, ComputeSection>("compute", "The compute speed, either for all types or by type."),
    key<&Latency::memory, Bandwidth>("memory",
                                     "The bandwidth at which operations read and write activations."),
    key<&Latency::weights, Bandwidth>("weights", "The bandwidth at which operations read constants."),
    key<&Latency::operations, MappingOf<OperatorNameSyntax, VaryingDuration>>(
        "operations",
        "Total times for these operations or operators, which replace per_operation, compute, memory and "
        "weights."),
    key<&Latency::wake_up, Section<kWakeUpKeys>>(
        "wake_up", "A delay for the first step after the device has been idle."),
};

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

void LatencySection::read_into(const Node& node, Latency& latency) {
  Section<kLatencyKeys>::read_into(node, latency);
}

ValueSchema LatencySection::schema() {
  ValueSchema schema = Section<kLatencyKeys>::schema();
  schema.title = "latency";
  return schema;
}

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
