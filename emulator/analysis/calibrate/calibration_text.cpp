#include <algorithm>
#include <cmath>
#include <span>

#include "emulator/analysis/calibrate/calibration.h"
#include "emulator/base/text.h"
#include "emulator/report/text/table.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/sections/device.h"
#include "emulator/scenario/yaml_text.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

constexpr TextTable::Align kRight = TextTable::Align::kRight;
// A relative error above this is highlighted.
constexpr double kNotableError = 0.25;
// The table of terms leaves out the speeds with a smaller share of the time.
constexpr double kLeastShownShare = 0.005;

// Each unit is a thousand times the one before.
constexpr std::string_view kTimeUnits[] = {"ns", "us", "ms", "s"};
constexpr std::string_view kSpeedUnits[] = {" OPS", " kOPS", " MOPS", " GOPS", " TOPS", " POPS"};
constexpr std::string_view kBandwidthUnits[] = {" B/s", " kB/s", " MB/s", " GB/s", " TB/s", " PB/s"};

std::string with_unit(double value, std::span<const std::string_view> units) {
  for (; units.size() > 1 && value >= 999.95; units = units.subspan(1)) value /= 1000;
  return fmt::format("{:.4g}{}", value, units.front());
}

std::string text_of(WorkRate rate) { return with_unit(rate.per_second, kSpeedUnits); }
std::string text_of(ByteRate rate) { return with_unit(rate.per_second, kBandwidthUnits); }
std::string text_of(Duration time) { return with_unit(static_cast<double>(time.count()), kTimeUnits); }

std::string text_of_cost(std::size_t cost, double nanoseconds) {
  const Term term = term_of(cost);
  if (term == Term::kDispatch || term == Term::kPerOperation) return with_unit(nanoseconds, kTimeUnits);
  return with_unit(1e9 / nanoseconds, term == Term::kCompute ? kSpeedUnits : kBandwidthUnits);
}

std::string terms_table(const FittedDevice& device, const TextStyle& style) {
  TextTable table({{"Terms"}, {"value", kRight}, {"share of time", kRight}});
  const bool by_class = !device.spec.latency.class_rates.empty();
  Costs shares{};
  for (std::size_t cost = 0; cost < kCostCount; ++cost) {
    const bool is_merged = !by_class && cost < kComputeCosts;
    shares[is_merged ? cost_of(OperatorClass::kConvolution, precision_at(cost)) : cost] +=
        device.shares[cost];
  }
  const Costs costs = costs_of(device.spec, device.spec);
  for (std::size_t cost = 0; cost < kCostCount; ++cost) {
    if (costs[cost] == 0 || shares[cost] <= (cost < kComputeCosts ? kLeastShownShare : 0)) continue;
    std::string name(by_class && cost < kComputeCosts ? name_of(class_of(cost)) : name_of(term_of(cost)));
    if (cost < kComputeCosts) name += fmt::format(", {}", name_of(precision_at(cost)));
    table.add({name, text_of_cost(cost, costs[cost]), percent(shares[cost])});
  }
  return table.render(style);
}

std::string milliseconds(double nanoseconds) {
  return fmt::format("{:.{}f} ms", nanoseconds / 1e6, nanoseconds < 1e5 ? 4 : 2);
}

TextTable::Cell error_cell(std::optional<double> predicted, std::optional<double> measured) {
  if (!predicted || !measured) return {};
  // Adding 0.0 turns -0 into 0.
  const double error = std::round(1000 * (*predicted / *measured - 1)) / 1000 + 0.0;
  return {fmt::format("{:+.1f}%", 100 * error),
          std::abs(error) > kNotableError ? Tone::kWarning : Tone::kPlain};
}

std::string rows_table(const Calibration& calibration, bool fitted, const TextStyle& style) {
  TextTable table({{fitted ? "Fitted" : "Predicted"},
                   {"measured", kRight},
                   {"profile", kRight},
                   {"error", kRight},
                   {"if left out", kRight}});
  for (const PredictedRow& row : calibration.rows) {
    const Measurement& given = row.measurement;
    if (given.is_fitted() != fitted) continue;
    std::string label = given.label;
    if (given.precision) label += fmt::format(" as {}", name_of(*given.precision));
    if (calibration.devices.size() > 1) label += " on " + calibration.devices[row.device].name;
    table.add({label, given.latency ? milliseconds(*given.latency) : "", milliseconds(row.predicted),
               error_cell(row.predicted, given.latency), error_cell(row.left_out, given.latency)});
  }
  return table.render(style);
}

std::string_view left_out_name(const Calibration& calibration) {
  return calibration.has_families ? "leave-one-family-out" : "leave-one-out";
}

std::string errors_table(const Calibration& calibration, const TextStyle& style) {
  TextTable table({{"Error"},
                   {"rows", kRight},
                   {"median", kRight},
                   {"p90", kRight},
                   {"mean", kRight},
                   {"worst", kRight}});
  const auto add = [&](std::string_view name, const ErrorSummary& errors) {
    if (errors.rows() == 0) return;
    table.add({std::string(name), with_commas(errors.rows()), percent(errors.percentile(0.5)),
               percent(errors.percentile(0.9)), percent(errors.mean()), percent(errors.percentile(1))});
  };
  add("fitted", calibration.errors.fitted);
  add(left_out_name(calibration), calibration.errors.left_out);
  add("held out", calibration.errors.held_out);
  return table.render(style);
}

std::string devices_table(const Calibration& calibration, const TextStyle& style) {
  TextTable table({{"Devices"},
                   {"unit"},
                   {"rows", kRight},
                   {"left out: median", kRight},
                   {"p90", kRight},
                   {"80% range for new models"}});
  for (const FittedDevice& device : calibration.devices) {
    const ErrorSummary& errors = device.errors.left_out;
    const auto percentile = [&](double fraction) {
      return errors.rows() > 0 ? percent(errors.percentile(fraction)) : "-";
    };
    const Accuracy& accuracy = *device.spec.latency.accuracy;
    const bool has_unit = device.spec.latency.fusion;
    table.add({device.name.empty() ? "device" : device.name,
               has_unit ? std::string(name_of(device.unit)) : "-", with_commas(device.errors.fitted.rows()),
               percentile(0.5), percentile(0.9),
               fmt::format("{:.2f} to {:.2f} times the prediction", accuracy.low, accuracy.high)});
  }
  return table.render(style);
}

std::string cautions_table(const Calibration& calibration, const TextStyle& style) {
  TextTable table({{"Cautions"}, {}});
  for (const std::string& caution : calibration.cautions) table.add({"-", {caution, Tone::kWarning}});
  return table.render(style);
}

std::string compute_text(const ComputeRates& compute) {
  FlowMapping rates;
  rates.add("default", text_of(*compute.fallback));
  if (compute.relaxed) rates.add("relaxed", text_of(*compute.relaxed));
  for (const auto& [type, rate] : compute.by_type) rates.add(element_name(type), text_of(rate));
  if (compute.w8a16) rates.add("w8a16", text_of(*compute.w8a16));
  return compute.by_type.empty() && !compute.w8a16 ? text_of(*compute.fallback) : rates.text();
}

std::string list_of_names(const auto& values) {
  std::string text;
  for (const auto value : values) text.append(text.empty() ? "" : ", ").append(name_of(value));
  return "[" + text + "]";
}

std::string latency_text(const Latency& latency) {
  std::string text = "latency:\n";
  const auto line = [&](std::string_view key, const auto& value) {
    text += fmt::format("  {}: {}\n", key, value);
  };
  if (latency.fusion) line("fusion", true);
  if (latency.float32_as_float16) line("float32_as_float16", true);
  if (latency.channel_multiple > 1) line("channel_multiple", latency.channel_multiple);
  if (latency.tile > 1) line("tile", latency.tile);
  if (latency.overlap > 0) line("overlap", latency.overlap);
  if (latency.dispatch.mean() > Duration::zero()) line("dispatch", text_of(latency.dispatch.mean()));
  if (latency.transfer) line("transfer", text_of(*latency.transfer));
  if (latency.per_operation > Duration::zero()) line("per_operation", text_of(latency.per_operation));
  if (latency.memory) line("memory", text_of(*latency.memory));
  if (latency.weights) line("weights", text_of(*latency.weights));
  if (const auto& on_chip = latency.activation_memory)
    line("activation_memory",
         fmt::format("{{size: {} B, spill: {}}}", position(on_chip->size), text_of(on_chip->spill)));
  line("compute", compute_text(latency.compute));
  if (!latency.class_rates.empty()) text += "  class_rates:\n";
  for (const auto& [kind, rates] : latency.class_rates) {
    FlowMapping speeds;
    for (const auto& [precision, rate] : rates.by_precision) speeds.add(name_of(precision), text_of(rate));
    text += fmt::format("    {}: {}\n", name_of(kind), speeds.text());
  }
  const Accuracy& accuracy = *latency.accuracy;
  return text +
         fmt::format(
             "  accuracy:\n    low: {}\n    high: {}\n    precisions: {}\n    classes: {}\n    longest: {}\n",
             accuracy.low, accuracy.high, list_of_names(accuracy.precisions), list_of_names(accuracy.classes),
             text_of(*accuracy.longest));
}

std::string source_text(const Calibration& calibration, const FittedDevice& device,
                        const std::string& table) {
  std::string text = fmt::format("Fitted to {} of {} by nnemu calibrate.",
                                 count_of(device.errors.fitted.rows(), "row"), table);
  if (const ErrorSummary& errors = device.errors.left_out; errors.rows() > 0) {
    text += fmt::format(" The {} error has a median of {} and a 90th percentile of {}.",
                        left_out_name(calibration), percent(errors.percentile(0.5)),
                        percent(errors.percentile(0.9)));
  }
  return text;
}

void check_loads(const std::string& profile, const std::filesystem::path& csv) {
  try {
    reader::read_profile(*reader::parse_document(profile, {}), {});
  } catch (const InputError& error) {
    throw InputError({printable(csv.string())}, "no device fits these rows: " + error.problem(),
                     "Check that the latencies are in milliseconds.");
  }
}

}  // namespace

std::string summarize(const Calibration& calibration, const TextStyle& style) {
  std::string text;
  for (const std::string& part :
       {calibration.devices.size() == 1 ? terms_table(calibration.devices.front(), style) : "",
        rows_table(calibration, true, style), rows_table(calibration, false, style),
        devices_table(calibration, style), errors_table(calibration, style),
        cautions_table(calibration, style)}) {
    if (!part.empty()) text += (text.empty() ? "" : "\n") + part;
  }
  return text;
}

std::string to_profile(const Calibration& calibration, const std::filesystem::path& csv, std::size_t device) {
  const FittedDevice& fitted = calibration.devices[device];
  const std::string table = printable(csv.filename().string());
  const std::string description =
      fitted.name.empty() ? "The device measured in " + table
                          : fmt::format("The latencies of {}{}", printable(fitted.name),
                                        fitted.runtime.empty() ? "" : " under " + printable(fitted.runtime));
  std::string text = fmt::format("description: {}\nsource: {}\n\n", yaml_string(description),
                                 yaml_string(source_text(calibration, fitted, table)));
  text += fitted.base_profile.empty()
              ? "# Whatever is not given here was not measured, and has its default.\n"
              : fmt::format("profile: {}\n", yaml_string(fitted.base_profile));
  text += device_lines(fitted.observed) + latency_text(fitted.spec.latency) + latency_lines(fitted.observed);
  const std::optional<WeightMemory>& weights = fitted.spec.weight_memory;
  if (weights)
    text += fmt::format("weight_memory: {{size: {} B, reload: {}}}\n", position(weights->size),
                        text_of(weights->reload));
  text += fmt::format("basis: {{latency: fitted{}}}\n", weights ? ", weight_memory.reload: fitted" : "");
  check_loads(text, csv);
  return text;
}

}  // namespace nnemu::calibrate
