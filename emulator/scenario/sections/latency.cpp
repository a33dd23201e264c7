#include "emulator/scenario/sections/latency.h"

#include <utility>

#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {
namespace {

// One speed for everything, or one for each type.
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
    key<&WakeUp::takes, VaryingInterval>("takes", "How long it then needs to wake.").required(),
};

constexpr Key<Latency> kLatencyKeys[] = {
    key<&Latency::prepare, VaryingInterval>("prepare", "The fixed time to compile a model."),
    key<&Latency::prepare_per_operation, Interval>("prepare_per_operation",
                                                   "Compile time for each operation."),
    key<&Latency::prepare_weights, Bandwidth>("prepare_weights", "How fast constants are compiled."),
    key<&Latency::compile_at, Choice<CompileAt>>("compile_at", "When the compile time is paid."),
    key<&Latency::prepare_from_cache, VaryingInterval>("prepare_from_cache",
                                                       "The time to load a cached compilation."),
    key<&Latency::dispatch, VaryingInterval>("dispatch", "The cost of a call, before the device is held."),
    key<&Latency::burst_dispatch, VaryingInterval>("burst_dispatch", "The cost of a call in a burst."),
    key<&Latency::transfer, Bandwidth>("transfer", "How fast inputs reach the device, and outputs leave it."),
    key<&Latency::per_operation, Interval>("per_operation", "The fixed time of each operation."),
    key<&Latency::compute, ComputeSection>("compute", "Work per second, for everything or by type."),
    key<&Latency::memory, Bandwidth>("memory", "How fast an operation reads and writes activations."),
    key<&Latency::weights, Bandwidth>("weights", "How fast an operation reads constants."),
    key<&Latency::operations, MappingOf<OperationName, VaryingInterval>>(
        "operations", "The whole time of these operations, in place of the four terms above."),
    key<&Latency::wake_up, Section<kWakeUpKeys>>("wake_up", "A delay for the first step after a pause."),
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
