#include "emulator/scenario/sections/latency.h"

#include <algorithm>
#include <map>
#include <utility>

#include "emulator/scenario/operator_class.h"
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
        read_value<Speed>(*value, rate_named(word, rates));
      } else if (value->is_null()) {
        rates.by_type.erase(*type);
      } else {
        rates.by_type[*type] = Speed::read(*value);
      }
    }
  }

  static std::optional<WorkRate>& rate_named(std::string_view word, ComputeRates& rates) {
    if (word == "default") return rates.fallback;
    if (word == "relaxed") return rates.relaxed;
    return word == "w8a16" ? rates.w8a16 : rates.int4;
  }

  static ValueSchema key_schema() {
    std::vector<std::string_view> words = TensorType::words();
    words.insert(words.begin(), {"default", "relaxed", "w8a16", "int4"});
    return word_schema(ValueSchema::Type::kChoice, std::move(words));
  }
  static ValueSchema schema() {
    const auto by_type = [] {
      return compound_schema(ValueSchema::Type::kMapping, {key_schema, Speed::schema});
    };
    return compound_schema(ValueSchema::Type::kEither, {Speed::schema, by_type});
  }
};

// Reads the speed of a class or an operator, which is either one speed or a mapping from precisions to
// speeds.
struct PrecisionRatesSection {
  static void read_into(const Node& node, PrecisionRates& rates) {
    if (!node.is_mapping()) {
      rates = {Speed::read(node)};
      return;
    }
    const std::vector<std::string_view> known = key_schema().words;
    std::map<std::string_view, bool> seen;
    for (const auto& [key, value] : node.entries) {
      const std::string_view word = known[read_choice(*key, known)];
      if (std::exchange(seen[word], true)) fail_repeated(*key);
      const std::optional<ModelPrecision> precision = find_by_name<ModelPrecision>(word);
      if (!precision) {
        read_value<Speed>(*value, rates.fallback);
      } else if (value->is_null()) {
        rates.by_precision.erase(*precision);
      } else {
        rates.by_precision[*precision] = Speed::read(*value);
      }
    }
  }

  static ValueSchema key_schema() {
    std::vector<std::string_view> words = Choice<ModelPrecision>::words();
    words.insert(words.begin(), "default");
    return word_schema(ValueSchema::Type::kChoice, std::move(words));
  }
  static ValueSchema schema() {
    const auto by_precision = [] {
      return compound_schema(ValueSchema::Type::kMapping, {key_schema, Speed::schema});
    };
    return compound_schema(ValueSchema::Type::kEither, {Speed::schema, by_precision});
  }
};

struct Factor {
  static double read(const Node& node) { return read_number(node, kLeast, kMost); }
  static ValueSchema schema() { return number_schema(ValueSchema::Type::kNumber, kLeast, kMost); }
  static constexpr double kLeast = 1e-3;
  static constexpr double kMost = 1e3;
};

void read_speedup(const Node& node, Latency& latency) {
  if (node.is_null()) return;
  const double factor = Factor::read(node);
  const auto scale = [&](auto& rate) {
    if (rate) rate->per_second *= factor;
  };
  const auto scale_each = [&](auto& rates) {
    for (auto& [key, rate] : rates) rate.per_second *= factor;
  };
  const auto scale_table = [&](auto& table) {
    for (auto& [key, rates] : table) {
      scale(rates.fallback);
      scale_each(rates.by_precision);
    }
  };
  ComputeRates& compute = latency.compute;
  if (!compute.fallback)
    node.fail("there is no speed for 'speedup' to multiply", "Add 'compute' or 'profile'.");
  for (auto* rate : {&compute.fallback, &compute.relaxed, &compute.w8a16, &compute.int4}) scale(*rate);
  scale_each(compute.by_type);
  scale_table(latency.class_rates);
  scale_table(latency.operator_rates);
  scale(latency.memory);
  scale(latency.weights);
  if (latency.activation_memory) latency.activation_memory->spill.per_second *= factor;
  latency.per_operation = to_duration(static_cast<double>(latency.per_operation.count()) / factor);
}

constexpr Key<ActivationMemory> kActivationMemoryKeys[] = {
    key<&ActivationMemory::size, Size>("size", "The capacity for the activations of one kernel.").required(),
    key<&ActivationMemory::spill, Bandwidth>("spill", "The bandwidth for the activations that do not fit.")
        .required(),
};

constexpr Key<Accuracy> kAccuracyKeys[] = {
    key<&Accuracy::low, Factor>("low", "One real latency in ten is below this multiple of the prediction.")
        .required(),
    key<&Accuracy::high, Factor>("high", "One real latency in ten is above this multiple of the prediction.")
        .required(),
    key<&Accuracy::precisions, ListOf<Choice<ModelPrecision>>>(
        "precisions", "The precisions that were measured. With none, the times are guesses."),
    key<&Accuracy::classes, ListOf<Choice<OperatorClass>>>("classes",
                                                           "The classes of operator that were measured."),
    key<&Accuracy::longest, DurationSyntax>("longest", "The longest latency that was measured."),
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
    key<&Latency::class_rates, MappingOf<Choice<OperatorClass>, PrecisionRatesSection>>(
        "class_rates", "Speeds for classes of operators, which replace compute."),
    key<&Latency::operator_rates, MappingOf<OperatorNameSyntax, PrecisionRatesSection>>(
        "operator_rates", "Speeds for these operations or operators, which replace that of their class."),
    key<&Latency::float32_as_float16, Flag>("float32_as_float16",
                                            "Whether float32 models are timed as float16."),
    key<&Latency::fusion, Flag>("fusion", "Whether element-wise operations join the kernel before them."),
    key<&Latency::channel_multiple, Integer<1, 65536>>("channel_multiple",
                                                       "Channels are padded to a multiple of this."),
    key<&Latency::tile, Integer<1, 65536>>(
        "tile", "A convolution's height and width are padded to a multiple of this."),
    key<&Latency::overlap, Fraction>(
        "overlap", "How much of the shorter of a kernel's compute and memory times is hidden."),
    key<&Latency::memory, Bandwidth>("memory",
                                     "The bandwidth at which operations read and write activations."),
    key<&Latency::weights, Bandwidth>("weights", "The bandwidth at which operations read constants."),
    key<&Latency::activation_memory, Section<kActivationMemoryKeys>>("activation_memory",
                                                                     "On-chip memory for activations."),
    key<&Latency::spread, Fraction>("spread",
                                    "How much the compute time varies from one execution to the next."),
    key<read_speedup, Factor>("speedup",
                              "Makes every operation that is timed by the keys above this much faster."),
    key<&Latency::operations, MappingOf<OperatorNameSyntax, VaryingDuration>>(
        "operations",
        "Total times for these operations or operators, which replace per_operation, compute, memory and "
        "weights."),
    key<&Latency::wake_up, Section<kWakeUpKeys>>(
        "wake_up", "A delay for the first step after the device has been idle."),
    key<&Latency::accuracy, Section<kAccuracyKeys>>("accuracy", "How far real latencies may be from these."),
};

// Returns true for the keys to which a profile's `accuracy` applies.
bool decides_execution_time(const Entry& entry) {
  static constexpr std::string_view kOthers[] = {"prepare",
                                                 "prepare_per_operation",
                                                 "prepare_weights",
                                                 "compile_at",
                                                 "prepare_from_cache",
                                                 "burst_dispatch",
                                                 "operations",
                                                 "spread",
                                                 "wake_up"};
  return std::ranges::none_of(
      kOthers, [&](std::string_view other) { return equal_ignoring_case(other, entry.key->text); });
}

}  // namespace

void LatencySection::read_into(const Node& node, Latency& latency) {
  Section<kLatencyKeys>::read_into(node, latency);
  const Node* accuracy = node.find("accuracy");
  if (accuracy == nullptr) {
    if (std::ranges::any_of(node.entries, decides_execution_time)) latency.accuracy.reset();
  } else if (latency.accuracy && latency.accuracy->low > latency.accuracy->high) {
    accuracy->fail("'low' is above 'high' in 'accuracy'", "Write a range such as {low: 0.7, high: 1.5}.");
  }
}

ValueSchema LatencySection::schema() {
  ValueSchema schema = Section<kLatencyKeys>::schema();
  schema.title = "latency";
  return schema;
}

}  // namespace nnemu::reader
