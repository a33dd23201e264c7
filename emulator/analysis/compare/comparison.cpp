#include "emulator/analysis/compare/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "emulator/report/text/style.h"

namespace nnemu {

Names<Criterion> names_of(Criterion) {
  using enum Criterion;
  static constexpr Named<Criterion> kNames[] = {{kMean, "mean"},
                                                {kP50, "p50"},
                                                {kP90, "p90"},
                                                {kP99, "p99"},
                                                {kMax, "max"},
                                                {kLate, "late"},
                                                {kFallbacks, "fallbacks"},
                                                {kFailed, "failed"},
                                                {kWrong, "wrong"},
                                                {kEnergy, "energy"},
                                                {kStreamEnergy, "stream_energy"},
                                                {kFirstResult, "first_result"}};
  return kNames;
}

std::string_view unit_of(Criterion criterion) {
  if (criterion == Criterion::kEnergy || criterion == Criterion::kStreamEnergy) return "joules";
  return criterion <= Criterion::kMax || criterion == Criterion::kFirstResult ? "ns" : "";
}

std::string field_name(Criterion criterion) {
  const std::string_view unit = unit_of(criterion);
  return fmt::format("{}{}{}", name_of(criterion), unit.empty() ? "" : "_", unit);
}

std::uint64_t ComparisonRow::cpu_operations() const {
  return std::llround(measure(stream, Metric::kCpuOperations).value_or(0));
}

std::vector<std::string> axis_headings(const std::vector<std::string>& axes) {
  const auto last_word = [](const std::string& key) { return key.substr(key.rfind('.') + 1); };
  std::vector<std::string> headings;
  headings.reserve(axes.size());
  for (const std::string& axis : axes)
    headings.push_back(std::ranges::count(axes, last_word(axis), last_word) > 1 ? axis : last_word(axis));
  return headings;
}

std::string to_string(Criterion criterion, double value) {
  if (unit_of(criterion) == "joules") return energy_text(value);
  return unit_of(criterion).empty() ? with_commas(std::llround(value)) : to_string(to_duration(value));
}

}  // namespace nnemu
