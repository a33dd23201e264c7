#include "emulator/scenario/sections/performance.h"

#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {
namespace {

struct Ratio {
  static double read(const Node& node) { return read_number(node, kLeast, kMost); }
  static Form form() { return number_form(Form::Type::kNumber, kLeast, kMost); }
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
  static Form form() {
    return compound_form(Form::Type::kEither, {Section<kPerformanceInfoKeys>::form, Ratio::form},
                         "reported_performance");
  }
};

struct PerformanceKey {
  static std::string_view read(const Node& node) {
    if (const std::optional<OperandCode> code = find_tensor_code(node.text)) return element_name(*code);
    const std::vector<std::string_view> known = form().words;
    return known[read_choice(node, known)];
  }
  static Form form() {
    std::vector<std::string_view> words = TensorType::words();
    words.insert(words.begin(), {"default", "relaxed", "if", "while"});
    return word_form(Form::Type::kChoice, std::move(words));
  }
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

Form PerformanceSection::form() {
  return Either<MappingOf<PerformanceKey, PerformanceInfoSection>, Ratio>::form();
}

}  // namespace nnemu::reader
