#include "emulator/report/text/verdict.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>

#include "emulator/report/stages.h"
#include "emulator/report/text/baseline.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// Sums the checks of values over all streams.
struct ValueTotals {
  // Counts the executions that returned a result, whether it was correct or wrong.
  std::uint64_t results = 0;
  std::uint64_t verified = 0;
  std::uint64_t wrong = 0;
  std::uint64_t no_reference = 0;
  // These two count the different inputs that were tried, not the executions.
  std::uint64_t random_inputs = 0;
  std::uint64_t given_inputs = 0;
  bool has_program_inputs = false;
  // A fraction, as in ExecutionEnded::error. It may be infinite.
  double largest_error = 0;
};

ValueTotals sum_value_checks(const Report& report) {
  ValueTotals totals;
  // Streams that run one model are sent the same random inputs, which must not be counted twice.
  std::map<std::string_view, std::uint64_t> random_inputs_by_model;
  const auto count_inputs = [&](const StreamReport& stream) {
    if (stream.input_source == InputSource::kRandom) {
      std::uint64_t& most = random_inputs_by_model[stream.model];
      most = std::max(most, stream.inputs_tried);
    } else {
      totals.given_inputs += stream.inputs_tried;
    }
  };
  for (const StreamReport& stream : report.streams) {
    totals.results += stream.ok + stream.wrong;
    totals.verified += stream.verified;
    totals.wrong += stream.wrong;
    totals.no_reference += stream.no_reference;
    count_inputs(stream);
    std::ranges::for_each(stream.stages, count_inputs);
    totals.has_program_inputs |= stream.input_source == InputSource::kProgram;
    totals.largest_error = std::max(totals.largest_error, stream.largest_error);
  }
  for (const auto& [model, inputs] : random_inputs_by_model) totals.random_inputs += inputs;
  return totals;
}

// Returns a phrase such as ", on 64 random inputs".
std::string describe_inputs(const ValueTotals& totals) {
  std::string inputs;
  if (totals.random_inputs > 0) append_part(inputs, count_of(totals.random_inputs, "random input"), " and ");
  if (totals.given_inputs > 0) append_part(inputs, count_of(totals.given_inputs, "given input"), " and ");
  if (totals.has_program_inputs) append_part(inputs, "the program's inputs", " and ");
  return inputs.empty() ? "" : ", on " + inputs;
}

std::string describe_error(const ValueTotals& totals) {
  if (std::isinf(totals.largest_error)) return "The largest error was infinite";
  if (totals.largest_error > 0)
    return fmt::format("The largest error was {:.3g}%", 100 * totals.largest_error);
  if (totals.wrong > 0) return "Not every result equals the CPU reference";
  return totals.verified < totals.results ? "The others equal the CPU reference"
                                          : "Every result equals the CPU reference";
}

std::string describe_value_checks(const Report& report) {
  if (report.values == Values::kNever &&
      std::ranges::count(report.streams, InputSource::kProgram, &StreamReport::input_source) == 0)
    return "Timing only: no values were computed or checked.";
  const auto ran_model = [](const StreamReport* stream) {
    return runs_a_model(*stream) && stream->executions > 0;
  };
  if (std::ranges::none_of(client_reports(report), ran_model)) return {};
  const ValueTotals totals = sum_value_checks(report);
  std::string text;
  if (totals.verified < totals.results) {
    const std::uint64_t unverified = totals.results - totals.verified;
    text = fmt::format(
        "The values of {} were not verified{}.", count_of(unverified, "execution"),
        totals.no_reference >= unverified ? ": the CPU reference holds a NaN or cannot be computed" : "");
  }
  if (totals.verified + totals.wrong > 0)
    append_part(text, describe_error(totals) + describe_inputs(totals) + ".", " ");
  return text;
}

// Counts the failed executions of the streams that have no expectation about `failed`. A program has no such
// expectation by default, but the verdict must not hide its errors.
std::uint64_t count_unjudged_errors(const Report& report) {
  std::set<std::string_view> judged;
  for (const ExpectationReport& expectation : report.expectations) {
    if (expectation.metric == Metric::kFailed) judged.insert(expectation.stream);
  }
  std::uint64_t errors = 0;
  for (const StreamReport& stream : report.streams)
    errors += judged.contains(stream.name) ? 0 : stream.failed;
  return errors;
}

}  // namespace

std::string describe_verdict(const Report& report, const TextStyle& style) {
  if (report.streams.empty() && report.passed)
    return style.paint(Tone::kWarning, "Nothing ran") + ": no stream or program compiled a model.";
  // Each of these counts the entries whose field equals the second argument.
  const auto stated = std::ranges::count(report.expectations, false, &ExpectationReport::by_default);
  const auto failed = std::ranges::count(report.expectations, false, &ExpectationReport::held);
  const auto unfired = std::ranges::count(report.faults, 0, &FaultReport::fired);
  std::string text = report.passed ? style.paint(Tone::kGood, "PASSED") : style.paint(Tone::kBad, "FAILED");
  if (report.command_failure) {
    text += ": " + *report.command_failure;
  } else if (failed > 0) {
    text += fmt::format(": {} failed", count_of(failed, "expectation"));
  } else if (!report.passed && (!report.baseline || report.baseline->passed)) {
    text += ": it hung";
  } else if (stated > 0 && report.passed) {
    text += fmt::format(": {} passed", count_of(stated, "expectation"));
  }
  if (report.baseline)
    text += (text.find(": ") == std::string::npos ? ": " : ", with ") + describe_outcome(*report.baseline);
  if (unfired > 0)
    text += fmt::format(", {} {} never fired", report.passed ? "but" : "and", count_of(unfired, "fault"));
  if (const std::uint64_t errors = count_unjudged_errors(report); errors > 0)
    text += fmt::format(". The program received an error from {}", count_of(errors, "execution"));
  const std::string values = describe_value_checks(report);
  return fmt::format("{}.{}{}", text, values.empty() ? "" : " ", values);
}

}  // namespace nnemu
