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
    key<&PerformanceSpec::Partial::time, Ratio>("time", "The claimed time, where the CPU's is 1."),
    key<&PerformanceSpec::Partial::power, Ratio>("power", "The claimed power, where the CPU's is 1."),
};

// A plain number claims both.
struct PerformanceInfoSection {
  static void read_into(const Node& node, PerformanceSpec::Partial& claim) {
    if (!node.is_scalar()) return Section<kPerformanceInfoKeys>::read_into(node, claim);
    claim.time = claim.power = static_cast<float>(Ratio::read(node));
  }
  static Form form() {
    return compound_form(Form::Type::kEither, {Section<kPerformanceInfoKeys>::form, Ratio::form}, "claim");
  }
};

struct ClaimKey {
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
  const auto claim_for = [&](std::string_view key) {
    const auto found = by_key.find(key);
    if (found == by_key.end()) return fallback;
    return PerformanceInfo{found->second.time.value_or(fallback.time),
                           found->second.power.value_or(fallback.power)};
  };
  fallback = claim_for("default");
  Performance performance = Performance::uniform(fallback);
  for (auto& [code, claim] : performance.by_type) claim = claim_for(element_name(code));
  performance.relaxed = claim_for("relaxed");
  performance.if_operation = claim_for("if");
  performance.while_operation = claim_for("while");
  return performance;
}

void PerformanceSection::read_into(const Node& node, PerformanceSpec& claims) {
  if (!node.is_scalar()) return MappingOf<ClaimKey, PerformanceInfoSection>::read_into(node, claims.by_key);
  claims.by_key.clear();
  PerformanceInfoSection::read_into(node, claims.by_key["default"]);
}

Form PerformanceSection::form() { return Either<MappingOf<ClaimKey, PerformanceInfoSection>, Ratio>::form(); }

}  // namespace nnemu::reader
