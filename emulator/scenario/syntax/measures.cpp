#include "emulator/scenario/syntax/measures.h"

#include <cmath>
#include <span>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/numbers.h"
#include "emulator/scenario/syntax/words.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

struct Unit {
  std::string_view name;
  double size;
};

// Describes one kind of quantity. Its units consist of a prefix and a base unit, and letter case is ignored.
struct Measure {
  std::string_view noun;
  std::string_view examples;
  std::span<const Unit> prefixes;
  std::span<const Unit> bases;
  // The limits are in the unit of size 1, such as nanoseconds or bytes. `range` states them for messages.
  double least;
  double most;
  std::string_view range;
};

constexpr Unit kNoPrefix[] = {{"", 1}};
constexpr Unit kSmallPrefixes[] = {{"", 1}, {"m", 1e-3}, {"u", 1e-6}, {"\u00b5", 1e-6}, {"\u03bc", 1e-6}};
constexpr Unit kLargePrefixes[] = {{"", 1},        {"k", 1e3},    {"M", 1e6},     {"G", 1e9},
                                   {"T", 1e12},    {"P", 1e15},   {"Ki", 0x1p10}, {"Mi", 0x1p20},
                                   {"Gi", 0x1p30}, {"Ti", 0x1p40}};

constexpr Unit kTimeUnits[] = {
    {"ns", 1},        {"us", 1e3},       {"\u00b5s", 1e3}, {"\u03bcs", 1e3}, {"usec", 1e3},    {"ms", 1e6},
    {"msec", 1e6},    {"s", 1e9},        {"sec", 1e9},     {"second", 1e9},  {"seconds", 1e9}, {"min", 60e9},
    {"minute", 60e9}, {"minutes", 60e9}, {"h", 3600e9},    {"hour", 3600e9}, {"hours", 3600e9}};
constexpr Unit kByteUnits[] = {{"B", 1}, {"byte", 1}, {"bytes", 1}};
constexpr Unit kBandwidthUnits[] = {{"B/s", 1}, {"bit/s", 0.125}};
constexpr Unit kSpeedUnits[] = {{"FLOPS", 1}, {"OPS", 1},   {"FLOP/s", 1},
                                {"OP/s", 1},  {"OPS/s", 1}, {"MAC/s", 2}};
constexpr Unit kPowerUnits[] = {{"W", 1}};
constexpr Unit kRateUnits[] = {{"fps", 1}, {"Hz", 1}, {"kHz", 1e3}, {"/s", 1}, {"/min", 1.0 / 60}};
constexpr Unit kEnergyUnits[] = {{"J", 1}, {"Wh", 3600}};
constexpr Unit kPercentUnits[] = {{"%", 1}, {"%/h", 1}};
constexpr double kBatteryVolts = 3.85;
constexpr Unit kCapacityUnits[] = {{"J", 1},
                                   {"kJ", 1e3},
                                   {"Wh", 3600},
                                   {"mWh", 3.6},
                                   {"Ah", 3600 * kBatteryVolts},
                                   {"mAh", 3.6 * kBatteryVolts}};
constexpr Unit kTemperatureUnits[] = {{"C", 1}, {"\u00b0C", 1}, {"\u00baC", 1}, {"\u2103", 1}, {"degC", 1}};
constexpr Unit kResistanceUnits[] = {{"C/W", 1}, {"\u00b0C/W", 1}, {"\u00baC/W", 1}, {"K/W", 1}};

constexpr Measure kCapacity{"a capacity", "15 Wh or 4000 mAh",         kNoPrefix, kCapacityUnits, 1e-3,
                            3.6e9,        "from 0.001 J to 1000000 Wh"};
constexpr Measure kTemperature{
    "a temperature", "25 C or 43.5 C", kNoPrefix, kTemperatureUnits, -100, 200, "from -100 C to 200 C"};
constexpr Measure kResistance{"a thermal resistance", "4.5 C/W", kNoPrefix, kResistanceUnits, 0, 1e4,
                              "from 0 to 10000 C/W"};
constexpr Measure kRate{
    "a rate", "30fps or 100 Hz", kNoPrefix, kRateUnits, 1e-6, 1e9, "from 0.000001 to 1000000000 per second"};
constexpr Measure kEnergy{"an energy", "20 mJ or 1.5 J",  kSmallPrefixes, kEnergyUnits, 0,
                          1e12,        "from 0 to 1e12 J"};
constexpr Measure kPercentage{"a percentage", "12% or 80%", kNoPrefix, kPercentUnits, 0, 1e9, "0% or more"};
constexpr Measure kTime{"a duration",      "250us, 1.5 ms, 2s or 10 min", kNoPrefix, kTimeUnits, 0, 3600e12,
                        "from 0 to 1000 h"};
constexpr Measure kSize{"a size", "512 B, 4 MiB or 1 GB", kLargePrefixes, kByteUnits, 0,
                        1e15,     "from 0 to 1 PB"};
constexpr Measure kBandwidth{
    "a bandwidth", "400 MB/s, 8 GB/s or 5 Gbit/s", kLargePrefixes, kBandwidthUnits, 100,
    1e18,          "from 100 B/s to 1000 PB/s"};
constexpr Measure kSpeed{"a speed", "200 GFLOPS, 4 TOPS or 50 GMAC/s", kLargePrefixes, kSpeedUnits, 1e3,
                         1e18,      "from 1 kFLOPS to 1000 PFLOPS"};
constexpr Measure kPower{"a power", "2 W or 150 mW",      kSmallPrefixes, kPowerUnits, 0,
                         1e6,       "from 0 to 1000000 W"};

std::optional<double> unit_size(std::string_view unit, const Measure& measure) {
  for (const Unit& prefix : measure.prefixes) {
    if (!equal_ignoring_case(unit.substr(0, prefix.name.size()), prefix.name)) continue;
    for (const Unit& base : measure.bases) {
      if (equal_ignoring_case(unit.substr(prefix.name.size()), base.name)) return prefix.size * base.size;
    }
  }
  return std::nullopt;
}

// `text` is the node's text, or the part of it that follows a comparison sign.
double read_measure(const Node& node, std::string_view text, const Measure& measure) {
  const auto remedy = [&] { return fmt::format("Write a number and a unit, as in {}.", measure.examples); };
  const std::optional<double> number = take_number(text);
  if (number && *number != 0 && text.empty()) {
    node.fail(fmt::format("{} is {}, which has no unit", node.subject(), in_quotes(node.text)), remedy());
  }
  const std::optional<double> size = text.empty() ? 1 : unit_size(text, measure);
  if (!number || !size) fail_number(node, measure.noun, remedy());
  // Letter case is ignored, so "Gb/s" would be read as bytes, although it usually means bits. All lower case,
  // as in "gb/s", is taken as bytes.
  if (text.ends_with("b/s") && text[0] >= 'A' && text[0] <= 'Z') {
    node.fail(in_quotes(text) + " could mean bits or bytes", "Write GB/s for bytes, or Gbit/s for bits.");
  }
  const double value = *number * *size;
  if (value < measure.least || value > measure.most)
    node.fail_expecting(measure.range, "Check the number and its unit.");
  return value;
}

// Removes a leading comparison sign from the text and returns it. Returns `if_bare` if there is no sign.
Comparison take_comparison(std::string_view& text, Comparison if_bare = Comparison::kEqual) {
  using enum Comparison;
  static constexpr Named<Comparison> kSigns[] = {{kLessOrEqual, "<="},
                                                 {kGreaterOrEqual, ">="},
                                                 {kEqual, "=="},
                                                 {kNotEqual, "!="},
                                                 {kLess, "<"},
                                                 {kGreater, ">"},
                                                 {kEqual, "="},
                                                 {kLessOrEqual, "\u2264"},
                                                 {kGreaterOrEqual, "\u2265"},
                                                 {kNotEqual, "\u2260"}};
  text = trimmed(text);
  for (const auto& [comparison, sign] : kSigns) {
    if (!text.starts_with(sign)) continue;
    text = trimmed(text.substr(sign.size()));
    return comparison;
  }
  return if_bare;
}

[[noreturn]] void fail_bound(const Node& node) {
  fail_number(node, "a number or a comparison", "Write it as 3, \"<= 3\" or \"> 4\", with the quotes.");
}

using Shape = Distribution::Shape;
using Exponential = Distribution::Exponential;
using Uniform = Distribution::Uniform;
using Lognormal = Distribution::Lognormal;

constexpr int kWidestLognormal = 10'000;

constexpr Key<Exponential> kExponentialKeys[] = {
    key<&Exponential::mean, DurationSyntax>("mean", "The mean duration.").required(),
};

constexpr Key<Uniform> kUniformKeys[] = {
    key<&Uniform::min, DurationSyntax>("min", "The shortest duration.").required(),
    key<&Uniform::max, DurationSyntax>("max", "The longest duration.").required(),
};

constexpr Key<Lognormal> kLognormalKeys[] = {
    key<&Lognormal::median, DurationSyntax>("median", "The median duration.").required(),
    key<&Lognormal::p99, DurationSyntax>("p99", "The 99th percentile of the durations.").required(),
};

// If a profile has already set a distribution of the same kind, only the parameters that change need to be
// given.
template <class T, const auto& kKeys>
const T& read_shape(const Node& node, Shape& shape) {
  if (T* earlier = std::get_if<T>(&shape)) {
    Section<kKeys>::amend(node, *earlier);
  } else {
    Section<kKeys>::read_into(node, shape.emplace<T>());
  }
  return std::get<T>(shape);
}

void read_exponential(const Node& node, Shape& shape) {
  if (read_shape<Exponential, kExponentialKeys>(node, shape).mean == Duration::zero())
    shape = Duration::zero();
}

void read_uniform(const Node& node, Shape& shape) {
  const auto& [min, max] = read_shape<Uniform, kUniformKeys>(node, shape);
  if (min > max) node.fail("'min' is above 'max'", "Swap them, or check their units.");
}

void read_lognormal(const Node& node, Shape& shape) {
  const auto& [median, p99] = read_shape<Lognormal, kLognormalKeys>(node, shape);
  if (median == Duration::zero() || p99 < median || p99 / kWidestLognormal > median) {
    node.fail("a lognormal needs a 'median' above 0, and a 'p99' from 1 to 10000 times that",
              "Check both and their units.");
  }
}

void read_samples(const Node& node, Shape& shape) {
  std::vector<Duration>& values = shape.emplace<Distribution::Samples>().values;
  ListOf<DurationSyntax>::read_into(node, values);
  if (values.empty()) node.fail("'samples' is empty", "List at least one duration.");
}

constexpr Key<Shape> kShapeKeys[] = {
    key<read_exponential, Section<kExponentialKeys>>(
        "exponential", "An exponential distribution, as for the gaps between independent arrivals."),
    key<read_uniform, Section<kUniformKeys>>("uniform", "A uniform distribution over a range of durations."),
    key<read_lognormal, Section<kLognormalKeys>>(
        "lognormal", "A lognormal distribution: mostly near the median, with a long tail."),
    key<read_samples, EntriesOf<DurationSyntax>>("samples",
                                                 "One of these measured durations, picked at random."),
};

}  // namespace

Duration DurationSyntax::read(const Node& node) {
  return Duration(std::llround(read_measure(node, node.text, kTime)));
}
Bytes Size::read(const Node& node) {
  return static_cast<Bytes>(std::llround(read_measure(node, node.text, kSize)));
}
ByteRate Bandwidth::read(const Node& node) { return {read_measure(node, node.text, kBandwidth)}; }
WorkRate Speed::read(const Node& node) { return {read_measure(node, node.text, kSpeed)}; }
Power Wattage::read(const Node& node) { return {read_measure(node, node.text, kPower)}; }
Energy BatteryCapacity::read(const Node& node) { return {read_measure(node, node.text, kCapacity)}; }
double Temperature::read(const Node& node) { return read_measure(node, node.text, kTemperature); }
double ThermalResistance::read(const Node& node) { return read_measure(node, node.text, kResistance); }

Duration PositiveDuration::read(const Node& node) {
  const Duration duration = DurationSyntax::read(node);
  if (duration == Duration::zero())
    node.fail_expecting("above 0", "Write a longer duration, or leave the key out.");
  return duration;
}

ValueSchema DurationSyntax::schema() {
  return word_schema(ValueSchema::Type::kMeasure, {"250us", "1.5ms", "2s"}, "duration");
}
ValueSchema Size::schema() { return word_schema(ValueSchema::Type::kMeasure, {"4 MiB"}, "size"); }
ValueSchema Bandwidth::schema() { return word_schema(ValueSchema::Type::kMeasure, {"8 GB/s"}, "bandwidth"); }
ValueSchema Speed::schema() {
  return word_schema(ValueSchema::Type::kMeasure, {"200 GFLOPS", "4 TOPS"}, "speed");
}
ValueSchema Wattage::schema() { return word_schema(ValueSchema::Type::kMeasure, {"2 W", "150 mW"}, "power"); }
ValueSchema BatteryCapacity::schema() {
  return word_schema(ValueSchema::Type::kMeasure, {"15 Wh", "4000 mAh"});
}
ValueSchema Temperature::schema() {
  return word_schema(ValueSchema::Type::kMeasure, {"39 C"}, "temperature");
}
ValueSchema ThermalResistance::schema() { return word_schema(ValueSchema::Type::kMeasure, {"4.5 C/W"}); }

ValueSchema NumberBound::schema() {
  const auto comparison = [] { return word_schema(ValueSchema::Type::kMeasure, {"> 4", "<= 3"}); };
  const auto number = [] { return plain_schema(ValueSchema::Type::kNumber); };
  return compound_schema(ValueSchema::Type::kEither, {comparison, number, Flag::schema}, "bound");
}

Bound NumberBound::read(const Node& node) {
  std::string_view text = node.text;
  const Comparison comparison = take_comparison(text);
  if (const std::optional<bool> flag = parse_flag(text)) return {comparison, *flag ? 1.0 : 0.0};
  const std::optional<double> limit = take_number(text);
  if (!limit || !text.empty()) fail_bound(node);
  return {comparison, *limit};
}

Bound SizeBound::read(const Node& node) {
  std::string_view text = node.text;
  const Comparison comparison = take_comparison(text);
  return parse_number(text) ? NumberBound::read(node) : Bound{comparison, read_measure(node, text, kSize)};
}

Bound read_duration_bound(const Node& node, Comparison if_bare) {
  std::string_view text = node.text;
  const Comparison comparison = take_comparison(text, if_bare);
  return {comparison, std::round(read_measure(node, text, kTime))};
}

Bound read_rate_bound(const Node& node) {
  std::string_view text = node.text;
  const Comparison comparison = take_comparison(text, Comparison::kGreaterOrEqual);
  const std::optional<double> plain = parse_number(text);
  return {comparison, plain >= 0 && std::isfinite(*plain) ? *plain : read_measure(node, text, kRate)};
}

Bound read_energy_bound(const Node& node) {
  std::string_view text = node.text;
  const Comparison comparison = take_comparison(text, Comparison::kLessOrEqual);
  return {comparison, read_measure(node, text, kEnergy)};
}

Bound read_percentage_bound(const Node& node) {
  std::string_view text = node.text;
  const Comparison comparison = take_comparison(text, Comparison::kLessOrEqual);
  return {comparison, read_measure(node, text, kPercentage)};
}

std::optional<double> read_rate_if_any(const Node& node) {
  std::string_view unit = node.text;
  if (!take_number(unit) || unit.empty() || !unit_size(unit, kRate)) return std::nullopt;
  return read_measure(node, node.text, kRate);
}

ValueSchema RateSyntax::schema() { return word_schema(ValueSchema::Type::kMeasure, {"30fps", "100 Hz"}); }

Bound read_count_bound(const Node& node, std::uint64_t whole) {
  std::string_view text = node.text;
  const Comparison comparison = take_comparison(text);
  const std::optional<double> limit = take_number(text);
  if (!limit || *limit < 0 || (!text.empty() && text != "%")) fail_bound(node);
  return {comparison, text.empty() ? *limit : *limit * static_cast<double>(whole) / 100};
}

void VaryingDuration::read_into(const Node& node, Distribution& distribution) {
  Shape shape = distribution.shape();
  if (node.is_mapping()) {
    Section<kShapeKeys>::read_into(node, shape);
    if (node.entries.size() != 1) {
      node.fail(node.subject() + " must have exactly one distribution",
                "Use one of: exponential, uniform, lognormal, samples.");
    }
  } else {
    shape = DurationSyntax::read(node);
  }
  distribution = Distribution(std::move(shape));
}

ValueSchema VaryingDuration::schema() {
  return compound_schema(ValueSchema::Type::kEither, {DurationSyntax::schema, Section<kShapeKeys>::schema},
                         "varying_duration");
}

}  // namespace nnemu::reader
