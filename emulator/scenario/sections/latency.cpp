#include "emulator/scenario/sections/latency.h"

#include <utility>

#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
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
    const std::vector<std::string_view> known = key_form().words;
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

  static Form key_form() {
    std::vector<std::string_view> words = TensorType::words();
    words.insert(words.begin(), {"default", "relaxed"});
    return word_form(Form::Type::kChoice, std::move(words));
  }
  static Form form() {
    const auto by_type = [] { return compound_form(Form::Type::kMapping, {key_form, Speed::form}); };
    return compound_form(Form::Type::kEither, {Speed::form, by_type});
  }
};

constexpr Key<WakeUp> kWakeUpKeys[] = {
    key<&WakeUp::after_idle, Interval>("after_idle", "How long the device idles before it sleeps.")
        .required(),
    key<&WakeUp::takes, VaryingInterval>("takes", "How long the device takes to wake up.").required(),
};

constexpr Key<Latency> kLatencyKeys[] = {
    key<&Latency::prepare, VaryingInterval>("prepare", "The fixed time to compile a model."),
    key<&Latency::prepare_per_operation, Interval>("prepare_per_operation",
                                                   "The extra compile time for each operation."),
    key<&Latency::prepare_weights, Bandwidth>("prepare_weights", "The rate at which constants are compiled."),
    key<&Latency::compile_at, Choice<CompileAt>>("compile_at", "When the driver does its compilation."),
    key<&Latency::prepare_from_cache, VaryingInterval>("prepare_from_cache",
                                                       "The time to load a cached compilation."),
    key<&Latency::dispatch, VaryingInterval>(
        "dispatch", "The overhead of each call, which passes before the step takes a slot."),
    key<&Latency::burst_dispatch, VaryingInterval>("burst_dispatch", "The overhead of each call in a burst."),
    key<&Latency::transfer, Bandwidth>("transfer",
                                       "The bandwidth for copying inputs to the device and outputs from it."),
    key<&Latency::per_operation, Interval>("per_operation", "The fixed time of each operation."),
    key<&Latency::compute, ComputeSection>("compute", "The compute speed, either for all types or by type."),
    key<&Latency::memory, Bandwidth>("memory",
                                     "The bandwidth at which operations read and write activations."),
    key<&Latency::weights, Bandwidth>("weights", "The bandwidth at which operations read constants."),
    key<&Latency::operations, MappingOf<OperationName, VaryingInterval>>(
        "operations",
        "Total times for these operations, which replace per_operation, compute, memory and weights."),
    key<&Latency::wake_up, Section<kWakeUpKeys>>(
        "wake_up", "A delay for the first step after the device has been idle."),
};

}  // namespace

void LatencySection::read_into(const Node& node, Latency& latency) {
  Section<kLatencyKeys>::read_into(node, latency);
}

Form LatencySection::form() {
  Form form = Section<kLatencyKeys>::form();
  form.title = "latency";
  return form;
}

}  // namespace nnemu::reader
